import { journalContract } from '../../libs/journal/src/spec/journal-contract.js';
import { emptyEventStoreJournal } from './empty-journal.js';
import { defer } from './fixtures.js';

describe(`the EventStoreDB journal, on ${process.env.OUTLIVE_TEST_ESDB ? 'a real server' : 'the stand-in'}`, () => {
  journalContract({ emptyJournal: () => emptyEventStoreJournal(defer), commitsListsWhole: false });
});
