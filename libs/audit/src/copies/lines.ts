import { open } from 'node:fs/promises';
import { SetupError } from '@outlive/domain';

const CHUNK_BYTES = 2 ** 19;
/** Far above the largest event that Outlive writes. */
const MAX_LINE = 2 ** 26;

export interface Line {
  /** From 1. */
  number: number;
  /** Undefined when the line is not JSON. */
  value: unknown;
}

/** A shell's `>` may have written UTF-16. */
function encodingOf([first, second]: Buffer): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A file of JSON Lines, a batch at a time, without its blank lines. The same file always gives the same batches. */
export async function* readLines(file: string): AsyncIterable<Line[]> {
  const handle = await open(file).catch(({ code, message }: NodeJS.ErrnoException) => {
    throw new SetupError(`${file} cannot be read: ${code === 'ENOENT' ? 'there is no such file' : message}.`);
  });
  try {
    if (!(await handle.stat()).isFile()) throw new SetupError(`${file} must be a plain file, since it is read twice.`);
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    let [rest, number] = ['', 0];
    for (let isLast = false; !isLast;) {
      const chunk = buffer.subarray(0, (await handle.read(buffer, 0, CHUNK_BYTES)).bytesRead);
      if (!decoder && chunk[0] === 0x1f && chunk[1] === 0x8b) throw new SetupError(`${file} is compressed. Unpack it.`);
      isLast = chunk.length === 0;
      decoder ??= new TextDecoder(encodingOf(chunk));
      const texts = (rest + decoder.decode(chunk, { stream: !isLast })).split('\n');
      rest = isLast ? '' : texts.pop()!;
      if (rest.length > MAX_LINE) throw new SetupError(`${file} is not JSON Lines: a line of it is over 64 MiB.`);
      const lines: Line[] = [];
      for (const text of texts) {
        number += 1;
        if (text.trim() !== '') lines.push({ number, value: parse(text) });
      }
      yield lines;
    }
  } finally {
    await handle.close();
  }
}
