const REDRAW_EVERY = 200;
const CLEAR_LINE = '\r\x1b[K';

let drawnAt: number | null = null;

/** One line on standard error that is drawn over. Where that is no terminal, it shows nothing. */
export function showProgress(text: string): void {
  if (!process.stderr.isTTY || (drawnAt !== null && performance.now() - drawnAt < REDRAW_EVERY)) return;
  drawnAt = performance.now();
  process.stderr.write(CLEAR_LINE + text);
}

/** Makes room for what is printed next. */
export function endProgress(): void {
  if (drawnAt !== null) process.stderr.write(CLEAR_LINE);
  drawnAt = null;
}

/** A running count, which is told how many more events are done. */
export function progress(verb: string): (events: number) => void {
  let events = 0;
  return (more) => showProgress(`${verb}: ${(events += more).toLocaleString('en')} events`);
}
