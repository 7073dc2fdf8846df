// Runs the statements in the JSON list on standard input, and prints the last one's rows.
import { json } from 'node:stream/consumers';
import chdb from 'chdb';

const session = new chdb.Session(process.argv[2]);
const results = (await json(process.stdin)).map((statement) => session.query(statement, 'JSON'));
console.log(JSON.stringify(JSON.parse(results.at(-1)).data));
session.close();
