/** JSON, in which an integer that a double cannot hold is a bigint. */
export type Data = null | boolean | number | bigint | string | Data[] | DataObject;
export interface DataObject {
  [key: string]: Data;
}

export const isDataObject = (value: unknown): value is DataObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
