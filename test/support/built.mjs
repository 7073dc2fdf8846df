import { pathToFileURL } from 'node:url';

/** For a preload: a module of libs/, from the build that this process runs. */
export const built = (path) => import(new URL(`../../../libs/${path}`, pathToFileURL(process.argv[1])));
