import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SetupError } from '@outlive/domain';
import { openJournal } from '@outlive/journal';
import { openDatabase } from '@outlive/sqlite';
import { openViews } from '../open.js';
import { viewStoreContract } from '../spec/view-store-contract.js';
import { SCHEMA } from './schema.js';

const BATCH = { after: null, checkpoint: { position: '1', eventId: 'e', previous: null }, rows: [], work: [] };

let folder, file, url;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'outlive-views-'));
  file = join(folder, 'views.db');
  url = `sqlite:${file}`;
});
afterEach(() => rmSync(folder, { recursive: true }));

describe('the contract', () => viewStoreContract(() => url));

it("stops writing when another release takes the file over, and starts afresh on that release's file", async () => {
  const views = await openViews(url);
  await views.apply(BATCH);
  openDatabase(file, { ...SCHEMA, version: SCHEMA.version + 1, migrate() {} }).close();
  await expect(views.apply(BATCH)).rejects.toThrow('another release');
  await views.close();
  const reopened = await openViews(url);
  expect(await reopened.checkpoint()).toBeNull();
  await reopened.close();
});

it('never takes a journal for views', async () => {
  await (await openJournal(url)).close();
  await expect(openViews(url)).rejects.toThrow("not Outlive's views");
  await (await openJournal(url)).close();
});

it('says that a corrupt file can be deleted', async () => {
  writeFileSync(file, 'x'.repeat(5000));
  const error = await openViews(url).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toMatch(/corrupt.*delete the file/);
});
