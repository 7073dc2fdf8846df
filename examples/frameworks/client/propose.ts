import { Outlive } from 'outlive/client';

const outlive = new Outlive(); // reads OUTLIVE_URL and OUTLIVE_KEY
const outcome = await outlive.propose({ action: 'credit', key: 'ticket-1', params: { account: 'c1', amount: 2500 } });
console.log(outcome.kind, outcome.advice);
