// Messages and errors as the server sends them.
import { StreamIdentifier, UUID } from '@eventstore/db-client/generated/shared_pb.js';
import { ReadResp } from '@eventstore/db-client/generated/streams_pb.js';
import { Metadata, status } from '@grpc/grpc-js';
import type { LogRecord } from './log.js';

const TICKS_PER_MILLISECOND = 10_000n;

export function failure(code: status, details: string, trailers: Record<string, string | number> = {}) {
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(trailers)) metadata.set(name, String(value));
  return { code, details, metadata };
}

export type Failure = ReturnType<typeof failure>;

export const streamDeleted = (name: string) =>
  failure(status.FAILED_PRECONDITION, `Event stream '${name}' is deleted.`, {
    exception: 'stream-deleted',
    'stream-name': name,
  });

export const nameIn = (identifier?: StreamIdentifier) => Buffer.from(identifier?.getStreamName_asU8() ?? []).toString();

export const identifierOf = (name: string) => new StreamIdentifier().setStreamName(new Uint8Array(Buffer.from(name)));

export function eventMessage(record: LogRecord): ReadResp {
  const position = String(record.position);
  const event = new ReadResp.ReadEvent.RecordedEvent()
    .setId(new UUID().setString(record.id))
    .setStreamIdentifier(identifierOf(record.stream))
    .setStreamRevision(String(record.revision))
    .setCommitPosition(position)
    .setPreparePosition(position)
    .setData(new Uint8Array(record.data))
    .setCustomMetadata(new Uint8Array(record.metadata));
  event
    .getMetadataMap()
    .set('type', record.type)
    .set('content-type', record.contentType)
    .set('created', String(BigInt(record.created) * TICKS_PER_MILLISECOND));
  return new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(event).setCommitPosition(position));
}

export const checkpointMessage = ({ position }: LogRecord) =>
  new ReadResp().setCheckpoint(
    new ReadResp.Checkpoint().setCommitPosition(String(position)).setPreparePosition(String(position)),
  );
