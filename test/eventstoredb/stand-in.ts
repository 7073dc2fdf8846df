// A stand-in for an EventStoreDB cluster, for tests alone: real gRPC on loopback, over a log in memory. It follows the
// server's published source, and has never been compared with a running server.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { GossipService } from '@eventstore/db-client/generated/gossip_grpc_pb.js';
import { ClusterInfo, EndPoint, MemberInfo } from '@eventstore/db-client/generated/gossip_pb.js';
import { ServerFeaturesService } from '@eventstore/db-client/generated/serverfeatures_grpc_pb.js';
import { SupportedMethod, SupportedMethods } from '@eventstore/db-client/generated/serverfeatures_pb.js';
import { UUID } from '@eventstore/db-client/generated/shared_pb.js';
import { StreamsService } from '@eventstore/db-client/generated/streams_grpc_pb.js';
import { Server, ServerCredentials, status, type Metadata } from '@grpc/grpc-js';
import { reservePort, type Defer } from '../support/ports.js';
import { serveAppend, type Fault } from './append.js';
import { Log } from './log.js';
import { serveRead, type ReadCall, type ReadFault } from './read.js';
import { failure, type Failure } from './wire.js';

export interface Security {
  key: Buffer;
  certificate: Buffer;
  /** By `name:password`. */
  users: Record<string, { readsAll: boolean }>;
}

/** Listed as the server lists it, so that a client which may take that path does, and fails. */
const BATCH_APPEND = new SupportedMethod()
  .setServiceName('event_store.client.streams.streams')
  .setMethodName('batchappend');

export class ClusterNode {
  /** How many records it has, once it no longer hears from the others. */
  stuckAt = Infinity;
  private isFrozen = false;
  private readonly sockets = new Set<Socket>();
  private readonly grpc = new Server({ 'grpc.max_receive_message_length': -1 });
  private readonly listener;

  constructor(
    readonly cluster: StandIn,
    readonly port: number,
  ) {
    this.grpc.addService(StreamsService, {
      append: (call: any, reply: any) => this.isFrozen || serveAppend(this, call, reply),
      read: (call: ReadCall) => this.isFrozen || serveRead(this, call),
    });
    this.grpc.addService(GossipService, {
      read: (_: unknown, reply: any) => this.isFrozen || reply(null, cluster.gossip()),
    });
    this.grpc.addService(ServerFeaturesService, {
      getSupportedMethods: (_: unknown, reply: any) =>
        reply(null, new SupportedMethods().setMethodsList([BATCH_APPEND])),
    });
    const { security } = cluster;
    const injector = this.grpc.createConnectionInjector(
      security
        ? ServerCredentials.createSsl(null, [{ private_key: security.key, cert_chain: security.certificate }])
        : ServerCredentials.createInsecure(),
    );
    this.listener = createServer({ noDelay: true }, (socket) => {
      this.sockets.add(socket.on('error', () => {}).on('close', () => this.sockets.delete(socket)));
      injector.injectConnection(socket);
    });
  }

  get host(): string {
    return `127.0.0.1:${this.port}`;
  }

  get isAlive(): boolean {
    return this.listener.listening && !this.isFrozen;
  }

  get visible(): number {
    return Math.min(this.stuckAt, this.cluster.log.replicated);
  }

  async start(): Promise<void> {
    await once(this.listener.listen(this.port, '127.0.0.1'), 'listening');
  }

  async stop(): Promise<void> {
    const closed = new Promise((done) => this.listener.close(done));
    this.cutConnections();
    await closed;
  }

  /** It keeps its connections, and answers no call. */
  freeze(): void {
    this.isFrozen = true;
  }

  cutConnections(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Unless the leader is required, a follower forwards writes and reads from its own copy. */
  refusalOf(headers: Metadata, readsAll = false): Failure | undefined {
    const { security, leader } = this.cluster;
    if (security) {
      const [header = ''] = headers.get('authorization');
      const user = security.users[Buffer.from(String(header).replace('Basic ', ''), 'base64').toString()];
      if (!user) return failure(status.UNAUTHENTICATED, 'Unauthenticated');
      if (readsAll && !user.readsAll)
        return failure(status.PERMISSION_DENIED, 'Access Denied', { exception: 'access-denied' });
    }
    if (leader === this || headers.get('requires-leader')[0] !== 'true') return;
    return failure(status.NOT_FOUND, 'Leader info available', {
      exception: 'not-leader',
      'leader-endpoint-host': '127.0.0.1',
      'leader-endpoint-port': leader.port,
    });
  }

  async dispose(): Promise<void> {
    await this.stop();
    this.grpc.forceShutdown();
  }
}

export class StandIn {
  readonly log = new Log();
  readonly nodes: ClusterNode[] = [];
  leader!: ClusterNode;
  maxAppendSize = 1024 * 1024;
  commitTimeout = 2000;
  /** For the next appends, one each; `undefined` lets one pass. */
  readonly faults: (Fault | undefined)[] = [];
  faultOf: (stream: string) => Fault | undefined = () => this.faults.shift();
  readonly readFaults: ReadFault[] = [];
  readonly lateWrites: (() => unknown)[] = [];
  /** The calls that are still open. */
  readonly reads = new Set<ReadCall>();
  readonly subscriptions = new Set<ReadCall>();
  eventsSent = 0;

  private constructor(readonly security?: Security) {}

  static async start(defer: Defer, { size = 1, security }: { size?: number; security?: Security } = {}) {
    const cluster = new StandIn(security);
    while (cluster.nodes.length < size) {
      const node = new ClusterNode(cluster, await reservePort(defer));
      await node.start();
      defer(() => node.dispose());
      cluster.nodes.push(node);
    }
    cluster.leader = cluster.nodes[0]!;
    return cluster;
  }

  /** Without TLS. The default deadline suits a busy machine. */
  url({ nodes = this.nodes, deadline = 30_000 } = {}): string {
    const hosts = nodes.map(({ host }) => host).join(',');
    return `esdb://${hosts}?tls=false&defaultDeadline=${deadline}&gossipTimeout=${Math.ceil(deadline / 1000)}`;
  }

  landLateWrites(): void {
    for (const write of this.lateWrites.splice(0)) write();
  }

  gossip(): ClusterInfo {
    const { LEADER, FOLLOWER } = MemberInfo.VNodeState;
    const members = this.nodes.map((node) =>
      new MemberInfo()
        .setInstanceId(new UUID().setString(randomUUID()))
        .setState(node === this.leader ? LEADER : FOLLOWER)
        .setIsAlive(node.isAlive)
        .setHttpEndPoint(new EndPoint().setAddress('127.0.0.1').setPort(node.port)),
    );
    return new ClusterInfo().setMembersList(members);
  }
}
