import { type Reader, text } from '../reading/readers.js';
import type { Config } from '../types.js';

export const DEFAULT_LISTEN = { host: '127.0.0.1', port: 7411 };

export const listen: Reader<Config['listen']> = (setting) => {
  const given = text(setting);
  const [, ipv6, host, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]+)):)?(\d{1,5})$/i.exec(given) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    setting.fail(`"${given}" is not an address such as 127.0.0.1:7411 or "[::1]:7411", with a port up to 65535.`);
  }
  return { host: ipv6 ?? host ?? DEFAULT_LISTEN.host, port: Number(port) };
};
