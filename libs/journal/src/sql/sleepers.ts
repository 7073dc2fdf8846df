/** How often followers look for what other processes wrote. */
export const POLL_INTERVAL = 50;

/** Followers that have reached the head. */
export class Sleepers {
  private readonly sleepers = new Set<() => void>();

  /** Until the next poll, at most. */
  sleep(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        this.sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, POLL_INTERVAL);
      signal.addEventListener('abort', wake);
      this.sleepers.add(wake);
    });
  }

  wake(): void {
    for (const wake of this.sleepers) wake();
  }
}
