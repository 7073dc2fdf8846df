import type { Progress } from '@outlive/audit';

const REDRAW_EVERY = 200;
const CLEAR_LINE = '\r\x1b[K';

let isShown = false;

/** A running count on standard error, if that is a terminal. */
export function progress(verb: string): Progress {
  let [events, drawnAt] = [0, performance.now()];
  return (more) => {
    events += more;
    if (!process.stderr.isTTY || performance.now() - drawnAt < REDRAW_EVERY) return;
    [drawnAt, isShown] = [performance.now(), true];
    process.stderr.write(`${CLEAR_LINE}${verb}: ${events.toLocaleString('en')} events`);
  };
}

/** Makes room for what is printed next. */
export function endProgress(): void {
  if (isShown) process.stderr.write(CLEAR_LINE);
  isShown = false;
}
