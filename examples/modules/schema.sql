CREATE TABLE accounts (
  id text PRIMARY KEY,
  balance bigint NOT NULL DEFAULT 0
);

CREATE TABLE credits (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  operation_id text NOT NULL UNIQUE,
  account text NOT NULL REFERENCES accounts,
  amount bigint NOT NULL
);
