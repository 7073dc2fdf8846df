import type { Command } from '@nestjs/cqrs';
import type { Config } from '@outlive/config';
import { canonical, Refusal, SetupError, type Log, type Principal, type Runtime } from '@outlive/domain';
import { Engine, Reloader, Store } from '@outlive/engine';
import { JournalUnavailable } from '@outlive/journal';
import { openProvider, type Contract, type Provider, type Transport } from '@outlive/providers';
import { Dispatcher } from '../../libs/engine/src/operations/dispatcher.js';
import { configurationOf, type Release } from './configuration.js';
import { Container } from './container.js';
import { Host } from './host.js';
import type { VirtualJournal } from './journal.js';
import type { VirtualNetwork } from './network.js';
import './throttles.js';
import type { VirtualViews } from './views.js';
import type { World } from './world.js';

let network: VirtualNetwork;
const providersByType = new Map<string, Map<string, Provider>>();

/** Compiling a contract takes longer than a run, so all share one provider, which serves whichever host is running. */
function sharedProviders(config: Config): Map<string, Provider> {
  const runtime = { now: () => Host.current.now(), monotonic: () => Host.current.monotonic() } as Runtime;
  const transport: Transport = {
    exchange: (request, deadline) => network.exchange(Host.current, request, deadline),
    close: () => Promise.resolve(),
  };
  const provider = openProvider(config.providers.get('billing'), runtime, transport);
  const compiled = new Map<string, Contract>();
  const texts = new WeakMap<object, string>();
  const contract: Provider['contract'] = (action) => {
    if (!texts.has(action)) texts.set(action, canonical(action.contract));
    const text = texts.get(action);
    if (!compiled.has(text)) compiled.set(text, provider.contract(action));
    return compiled.get(text);
  };
  return new Map([['billing', { contract, close: () => provider.close() }]]);
}

export function providersOf(config: Config): Map<string, Provider> {
  const { type } = config.providers.get('billing');
  if (!providersByType.has(type)) providersByType.set(type, sharedProviders(config));
  return providersByType.get(type);
}

interface Replica {
  host: Host;
  container: Container;
  engine: Engine;
  /** Of the calls in progress. */
  callers: string[];
}

export interface Call<Result> {
  by: string;
  /** For the story. */
  what: string;
  command: (principal: Principal) => Command<Result>;
  onResult?: (result: Result) => void;
  onRefusal?: (refusal: Refusal) => void;
}

/** The real engines, a supervisor that restarts them, and a load balancer. */
export class Cluster {
  private serving: Replica[] = [];
  private started = 0;

  constructor(
    private readonly world: World,
    private readonly parts: { journal: VirtualJournal; views: VirtualViews; network: VirtualNetwork },
  ) {
    network = parts.network;
    const { chance, scenario } = world;
    for (let count = 0; count < scenario.replicas; count++) {
      this.start(count === 0 ? scenario.releases[0] : chance.pick(scenario.releases));
    }
    if (scenario.releases.length > 1 || chance.of(0.1)) world.after(chance.delay(8000) + 50, () => this.deploy());
  }

  notice(changes: Parameters<Engine['notice']>[0]): void {
    if (this.world.scenario.setup.provider !== 'worker' && changes.every(({ next }) => next === 'wait')) return;
    for (const { host, engine } of this.serving) host.after(1, () => engine.notice(changes));
  }

  /** Sends a call to any replica. It may come late, or twice, and is repeated while the answer is 503. */
  call<Result>(call: Call<Result>, tries = 3): void {
    const { world } = this;
    const { chance } = world;
    const delay = (): number => (world.suffers('call arrives late') ? chance.between(0, 12_000) : chance.between(0, 9));
    world.after(delay(), () => this.route(call, tries));
    if (world.suffers('call repeated'))
      world.after(chance.pick([delay(), chance.between(0, 12_000)]), () => this.route(call, 1));
  }

  private route<Result>(call: Call<Result>, tries: number): void {
    const { world } = this;
    if (this.serving.length === 0) return void world.after(300, () => this.route(call, tries));
    const { host, container, callers } = world.chance.pick(this.serving);
    const principal = configurationOf(world.scenario.setup, host.release).principals.find(({ id }) => id === call.by);
    if (!principal) return;
    const answered = (result: Result): void => {
      callers.splice(callers.indexOf(call.by), 1);
      world.say?.(call.by, `is answered: ${call.what}`);
      call.onResult?.(result);
    };
    const refused = (error: unknown): void => {
      callers.splice(callers.indexOf(call.by), 1);
      if (!(error instanceof Refusal)) throw error;
      world.say?.(call.by, `is refused (${error.code}): ${call.what}`);
      world.reached.add(`refused: ${error.code}`);
      if (error.code !== 'unavailable') call.onRefusal?.(error);
      else if (tries > 1) world.after(world.chance.delay(3000), () => this.route(call, tries - 1));
    };
    host.deliver(0, () => {
      world.say?.(call.by, `asks ${host.name}: ${call.what}`);
      callers.push(call.by);
      container
        .execute(call.command(principal))
        .then(answered, refused)
        .catch((error: Error) => world.fail(`"${call.what}" threw ${error.stack}`));
    });
  }

  private start(release: Release): void {
    const { world } = this;
    const { chance, scenario } = world;
    const host: Host = new Host(world, `replica ${++this.started}`, release, () => {
      this.withdraw(host);
      world.after(300 + chance.delay(4000), () => this.start(chance.pick(scenario.releases)));
    });
    const config = configurationOf(scenario.setup, release);
    host.deliver(0, () => {
      const container = new Container({
        config,
        store: new Store(this.parts.journal.connect(host)),
        providers: providersOf(config),
        projector: this.parts.views.projector(host),
        dueWork: this.parts.views.connect(host),
        runtime: host,
        log: this.logOf(host),
        version: 'simulated',
      });
      const engine = container.get(Engine);
      engine.start().then(
        () => this.serving.push({ host, container, engine, callers: [] }),
        (error: Error) => {
          const isOutage = [SetupError, Refusal, JournalUnavailable].some((kind) => error instanceof kind);
          if (isOutage) host.die('cannot reach the journal, and exits');
          else world.fail(`${host.name} did not start: ${error.stack}`);
        },
      );
    });
  }

  /** Stops one replica as SIGTERM does, but without the few seconds that the server gives to calls in progress. */
  private deploy(): void {
    if (this.serving.length === 0) return;
    const { host, engine, callers } = this.world.chance.pick(this.serving);
    this.withdraw(host);
    this.world.reached.add('graceful stop');
    const exit = (): void => {
      for (const caller of callers) this.world.reached.add(`a stop cuts ${caller} short`);
      host.die('has stopped');
    };
    host.deliver(0, () => void engine.stop().then(exit));
  }

  /** Gives one replica another release, as SIGHUP does. */
  reload(): void {
    const { world } = this;
    if (this.serving.length === 0) return;
    const { host, container } = world.chance.pick(this.serving);
    host.deliver(0, () => {
      host.reload(world.scenario.releases.find((release) => release !== host.release));
      const config = configurationOf(world.scenario.setup, host.release);
      void container.get(Reloader).apply(config, providersOf(config));
      world.reached.add(container.get(Dispatcher).inFlight.size > 0 ? 'reloaded in mid-flight' : 'reloaded');
    });
  }

  private withdraw(host: Host): void {
    this.serving = this.serving.filter((replica) => replica.host !== host);
  }

  /** The engine logs what it throws in the background. Anything but a refusal is a fault of its own. */
  private logOf({ name }: Host): Log {
    const check = ({ err }: { err?: Error }): void => {
      if (err && !(err instanceof Refusal)) this.world.fail(`${name} threw ${err.stack}`);
    };
    return { debug: check, info: check, warn: check, error: check };
  }
}
