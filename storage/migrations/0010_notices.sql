ALTER TABLE people ADD COLUMN outage_causes TEXT NOT NULL DEFAULT '';
ALTER TABLE people ADD COLUMN outage_told_at {{time}};

ALTER TABLE revisions ADD COLUMN anchor {{time}};
UPDATE revisions SET anchor = (SELECT anchor FROM jobs WHERE jobs.id = revisions.job_id AND jobs.revision = revisions.number);

ALTER TABLE outbox ADD COLUMN in_inbox BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE inbox ADD COLUMN proposal_id BIGINT NOT NULL DEFAULT 0;
CREATE INDEX inbox_proposal ON inbox (proposal_id) WHERE proposal_id > 0;
