-- The denied requests by their command, so that a later one for it can say so, in whatever session.
CREATE TABLE denials (
    request INTEGER PRIMARY KEY REFERENCES requests ON DELETE CASCADE,
    token INTEGER NOT NULL REFERENCES tokens,
    resource TEXT NOT NULL,
    action TEXT NOT NULL
) STRICT;
CREATE INDEX denials_by_command ON denials (token, resource, action);

INSERT INTO denials
    SELECT position, token, request ->> '$.question.resource', request ->> '$.question.action'
    FROM requests WHERE request ->> '$.status' = 'denied';
