/** What one data subject's payloads are encrypted under. */
export interface DataKey {
  /** Random, so the journal can name a key without saying whose it is. */
  id: string;
  /** A hash that stands for the data subject. */
  subject: string;
  /** 32 bytes, in hex. */
  secret: string;
}

/**
 * The one thing beside the journal that can be neither rebuilt nor only appended to. Any number of processes may share
 * one, and nothing in it is cached. Every method rejects when the database fails.
 */
export interface KeyStore {
  /** A key that is already there, or was destroyed here, is passed over. */
  add(keys: DataKey[]): Promise<void>;
  secretOf(id: string): Promise<string | null>;
  /** More than one if their first proposals raced. */
  ofSubject(subject: string): Promise<DataKey[]>;
  /** In the order of their ids, from above `after`. */
  list(after: string, limit: number): Promise<DataKey[]>;
  /** Also finishes an earlier call that failed. */
  destroy(ids: string[]): Promise<void>;
  close(): Promise<void>;
}
