ALTER TABLE jobs ADD COLUMN folded_name TEXT NOT NULL DEFAULT '';

-- Lists, counts and searches read this index alone. It is the only one here that every run pays for.
CREATE INDEX jobs_list ON jobs (state, created_at, id, owner_id, audience, kind, once, folded_name);
CREATE INDEX jobs_failing ON jobs (owner_id, state, audience, kind, folded_name) WHERE last_state = 'failed';
CREATE INDEX jobs_for_admins ON jobs (audience) WHERE audience = 'admins';
CREATE INDEX runs_troubled ON runs (id, job_id) WHERE state IN ('failed', 'missed', 'expired');
CREATE INDEX proposals_undecided ON proposals (job_id) WHERE state = 'undecided';
CREATE INDEX inbox_unread ON inbox (person_id) WHERE read_at IS NULL;
