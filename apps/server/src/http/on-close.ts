import type { ServerResponse } from 'node:http';

/** Calls back once, when the answer has gone out or the caller has hung up. Far cheaper than an AbortSignal. */
export function onClose(response: ServerResponse, callback: () => void): void {
  const { socket } = response.req;
  if (socket.destroyed || response.closed) return callback();
  if (response.socket) return void response.on('close', callback);

  // A pipelined response that still waits for its turn hears nothing when the connection drops.
  let open = true;
  const close = (): void => {
    if (!open) return;
    open = false;
    socket.off('close', close);
    callback();
  };
  socket.setMaxListeners(0).on('close', close);
  response.on('close', close);
}
