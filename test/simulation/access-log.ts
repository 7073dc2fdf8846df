import type { StoredEvent } from '@outlive/domain';
import type { World } from './world.js';

/** Pauses, with the step at which each became durable. It shares no code with the engine's reading of them. */
export class AccessLog {
  readonly pauses = new Map<string, { principal?: string; step: number; isLifted: boolean }>();

  constructor(private readonly world: World) {}

  record({ type, data }: StoredEvent): void {
    if (type === 'paused') {
      const { id, principal } = JSON.parse(data);
      this.pauses.set(id, { principal, step: this.world.step, isLifted: false });
    } else if (type === 'lifted') this.pauses.get(JSON.parse(data).id).isLifted = true;
  }

  hasPause(): boolean {
    return [...this.pauses.values()].some(({ isLifted }) => !isLifted);
  }

  /** There is one action and one provider, so only a pause of another principal leaves an operation alone. */
  isPausedSince(step: number, proposer: string): boolean {
    return [...this.pauses.values()].some(
      (pause) => !pause.isLifted && pause.step < step && (pause.principal ?? proposer) === proposer,
    );
  }
}
