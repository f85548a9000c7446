-- Times are milliseconds since 1970.

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    is_owner INTEGER NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
) STRICT;
CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked_at IS NULL;

CREATE TABLE sign_ins (
    hash TEXT PRIMARY KEY,
    token INTEGER NOT NULL REFERENCES tokens,
    expires_at INTEGER NOT NULL
) STRICT;

-- A book is the truth about one session. Its rows in `requests` change in the same transaction.
CREATE TABLE books (
    id INTEGER PRIMARY KEY,
    token INTEGER NOT NULL REFERENCES tokens,
    key TEXT NOT NULL,
    session_id TEXT NOT NULL,
    state TEXT NOT NULL,
    UNIQUE (token, key)
) STRICT;

CREATE TABLE requests (
    position INTEGER PRIMARY KEY,
    id INTEGER NOT NULL UNIQUE,
    book INTEGER NOT NULL REFERENCES books,
    token INTEGER NOT NULL REFERENCES tokens,
    expires_at INTEGER NOT NULL,
    closed_at INTEGER,
    request TEXT NOT NULL
) STRICT;
CREATE INDEX requests_by_book ON requests (book);
CREATE INDEX requests_by_token ON requests (token, position);
CREATE INDEX open_by_token ON requests (token, position) WHERE closed_at IS NULL;
CREATE INDEX open_by_position ON requests (position) WHERE closed_at IS NULL;
CREATE INDEX open_by_expiry ON requests (expires_at) WHERE closed_at IS NULL;
CREATE INDEX closed_by_time ON requests (closed_at) WHERE closed_at IS NOT NULL;

-- A request holds only its latest decision, and a grant can be withdrawn.
CREATE TABLE decisions (
    request INTEGER NOT NULL REFERENCES requests ON DELETE CASCADE,
    decision TEXT NOT NULL
) STRICT;
CREATE INDEX decisions_by_request ON decisions (request);
