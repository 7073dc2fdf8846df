/** Its message is a sentence that names the cause. */
export class OutliveError extends Error {
  override readonly name = 'OutliveError';

  /** `code` is one of the API's, or `unreachable`, `no_answer` or `wrong_url`. */
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
