export * from './api.js';
export * from './billing.js';
export * from './command.js';
export * from './config.js';
export * from './eventually.js';
export * from './journals.js';
export * from './ports.js';
export * from './scene.js';
