import { csvCell } from './export-formats.js';

test.each([
  ['=1+1', `"'=1+1"`],
  ['+49 30', `"'+49 30"`],
  ['-2', `"'-2"`],
  ['@SUM(A1)', `"'@SUM(A1)"`],
  ['  =1', `"'  =1"`],
  ['＝1', `"'＝1"`],
  ['\tx', `"'\tx"`],
  ['a;=1\n"@b', `"a;'=1\n'""@b"`],
  ['ticket-1, "é" a=b', `"ticket-1, ""é"" a=b"`],
  [{ memo: 'x;=1', amount: -5 }, `"{""memo"":""x;'=1"",""amount"":-5}"`],
  [-2, '-2'],
  [null, ''],
])('the cell of %j is %j', (value, cell) => expect(csvCell(value)).toBe(cell));
