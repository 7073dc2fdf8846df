export * from './envelope.js';
export * from './json.js';
export * from './principal.js';
export * from './refusal.js';
export * from './runtime.js';
export * from './streams.js';
export * from './terms.js';
