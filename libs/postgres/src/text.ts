const MARK = '\uffff';
const SUSPECT = /[\0\ud800-\udfff\uffff]/; // oxlint-disable-line no-control-regex
const UNSTORABLE = /[\0\p{Surrogate}\uffff]/gu; // oxlint-disable-line no-control-regex

/**
 * PostgreSQL's text holds no NUL and no half of a surrogate pair. Each is stored as the noncharacter U+FFFF and four
 * hex digits, and so is U+FFFF itself. All other text is stored as it is.
 */
export const toText = (text: string): string =>
  SUSPECT.test(text)
    ? text.replace(UNSTORABLE, (unit) => MARK + unit.charCodeAt(0).toString(16).padStart(4, '0'))
    : text;

export const fromText = (text: string): string =>
  text.includes(MARK)
    ? text.replace(/\uffff([0-9a-f]{4})/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)))
    : text;
