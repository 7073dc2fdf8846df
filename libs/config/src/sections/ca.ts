import { X509Certificate } from 'node:crypto';
import { resolve } from 'node:path';
import { readText } from '../reading/files.js';
import { type Reader, text } from '../reading/readers.js';

/** The certificates in the file that the setting names. Node would silently ignore one that it cannot read. */
export const ca: Reader<string> = (setting) => {
  if (text(setting).includes('-----BEGIN')) setting.fail('give the path of the file, not its content.');
  const file = resolve(setting.directory, text(setting));
  const blocks = setting
    .attempt(() => readText(file))
    .match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!blocks) return setting.fail(`${file} holds no certificate in PEM form.`);
  try {
    return blocks.map((block) => new X509Certificate(block).toString()).join('');
  } catch {
    return setting.fail(`a certificate in ${file} is damaged.`);
  }
};
