// Streams/Append, and what can go wrong with it.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Empty } from '@eventstore/db-client/generated/shared_pb.js';
import { AppendResp, type AppendReq } from '@eventstore/db-client/generated/streams_pb.js';
import { status, type sendUnaryData, type ServerReadableStream } from '@grpc/grpc-js';
import type { Proposed, Verdict } from './log.js';
import type { ClusterNode } from './stand-in.js';
import { failure, nameIn, streamDeleted, type Failure } from './wire.js';

export type Fault =
  | 'unavailable'
  | 'denied'
  | 'aborted'
  | 'silence'
  | 'cut'
  | 'written, then aborted'
  | 'written, then silence'
  | 'written, then cut'
  /** When the test calls `landLateWrites`. */
  | 'written late';

const UUID = /^(?!0{8}(-0{4}){3}-0{12})[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const TIMED_OUT = () => failure(status.ABORTED, 'Operation timed out');

const proposedIn = (message: AppendReq.ProposedMessage): Proposed => ({
  id: message.getId()?.getString() ?? '',
  type: message.getMetadataMap().get('type') ?? '',
  contentType: message.getMetadataMap().get('content-type') ?? '',
  data: Buffer.from(message.getData_asU8()),
  metadata: Buffer.from(message.getCustomMetadata_asU8()),
});

function refusalOf(options: AppendReq.Options, events: Proposed[], limit: number): Failure | undefined {
  // The server tells repeats of these only from a cache, so a journal must not use them.
  if (options.hasAny() || options.hasStreamExists()) return failure(status.UNIMPLEMENTED, 'Name a revision.');
  if (
    ['', '$$'].includes(nameIn(options.getStreamIdentifier())) ||
    events.some(({ id, type }) => !UUID.test(id) || !type)
  )
    return failure(status.UNKNOWN, 'Exception was thrown by handler.');
  if (
    events.reduce((sum, { type, data, metadata }) => sum + 2 * type.length + data.length + metadata.length, 0) > limit
  )
    return failure(status.INVALID_ARGUMENT, `Maximum Append Size of ${limit} Exceeded.`, {
      exception: 'maximum-append-size-exceeded',
      'maximum-append-size': limit,
    });
}

function conflictReply(expected: number, head: number): AppendResp {
  const wrong = new AppendResp.WrongExpectedVersion();
  if (head < 0) wrong.setCurrentNoStream(new Empty());
  else wrong.setCurrentRevision(String(head));
  if (expected < 0) wrong.setExpectedNoStream(new Empty());
  else wrong.setExpectedRevision(String(expected));
  return new AppendResp().setWrongExpectedVersion(wrong);
}

export function serveAppend(
  node: ClusterNode,
  call: ServerReadableStream<AppendReq, AppendResp>,
  reply: sendUnaryData<AppendResp>,
): void {
  const { cluster } = node;
  const { log } = cluster;
  const messages: AppendReq[] = [];
  call.on('data', (message: AppendReq) => messages.push(message));
  call.on('end', async () => {
    // Node ends the request stream of a broken call too, just before it reports the break.
    await nextTurn();
    if (call.cancelled || messages.length === 0) return;
    const options = messages[0]!.getOptions()!;
    const events = messages.slice(1).map((message) => proposedIn(message.getProposedMessage()!));
    const refusal = node.refusalOf(call.metadata) ?? refusalOf(options, events, cluster.maxAppendSize);
    if (refusal) return reply(refusal);

    const name = nameIn(options.getStreamIdentifier());
    const expected = options.hasNoStream() ? -1 : Number(options.getRevision());
    const write = () => log.append(name, expected, events);
    const fault = cluster.faultOf(name);
    if (fault === undefined) return answer(name, expected, write());
    if (fault.startsWith('written,')) write();
    if (fault === 'written late') cluster.lateWrites.push(write);
    if (fault.endsWith('aborted') || fault === 'written late') reply(TIMED_OUT());
    if (fault.endsWith('cut')) node.cutConnections();
    if (fault === 'unavailable') reply(failure(status.UNAVAILABLE, 'Server Is Not Ready'));
    if (fault === 'denied') reply(failure(status.PERMISSION_DENIED, 'Access Denied', { exception: 'access-denied' }));
  });

  function answer(name: string, expected: number, verdict: Verdict): void {
    if (verdict.kind === 'tombstoned') return reply(streamDeleted(name));
    if (verdict.kind === 'conflict') return reply(null, conflictReply(expected, verdict.head));
    const { index, revision, position } = verdict.last;
    const at = new AppendResp.Position().setCommitPosition(String(position)).setPreparePosition(String(position));
    const success = new AppendResp().setSuccess(
      new AppendResp.Success().setCurrentRevision(String(revision)).setPosition(at),
    );
    if (index < log.replicated) return reply(null, success);
    const acknowledge = () => (clearTimeout(timer), reply(null, success));
    const timer = setTimeout(() => (log.off('replicated', acknowledge), reply(TIMED_OUT())), cluster.commitTimeout);
    // The repeat of a write that awaits replication gets no verdict.
    if (verdict.kind === 'written') log.once('replicated', acknowledge);
  }
}
