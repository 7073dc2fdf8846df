// Says at exit which packages were loaded as CommonJS.
import { createRequire } from 'node:module';

process.on('exit', () => console.error(Object.keys(createRequire(import.meta.url).cache).join('\n')));
