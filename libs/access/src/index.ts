export { Directory } from './directory.js';
export { Keyring } from './keyring.js';
export { requireAction, requireEveryAction, requireRole } from './permissions.js';
export { rule } from './policy.js';
