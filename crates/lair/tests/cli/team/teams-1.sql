-- The team tables at schema version 1, after a run in which one task failed.
CREATE TABLE team_runs (
    id         TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    -- The path's bytes, which need not be UTF-8.
    repository BLOB NOT NULL,
    name       TEXT NOT NULL COLLATE NOCASE,
    -- Milliseconds since 1970.
    created_at INTEGER NOT NULL,
    -- JSON: what the user wants.
    orders     TEXT NOT NULL,
    -- The name is that of a branch, which all owners share.
    UNIQUE (repository, name)
) STRICT;
CREATE TABLE team_progress (
    run  TEXT PRIMARY KEY REFERENCES team_runs (id) ON DELETE CASCADE,
    body TEXT NOT NULL
) STRICT;
CREATE TABLE team_tasks (
    run  TEXT NOT NULL REFERENCES team_runs (id) ON DELETE CASCADE,
    id   TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, id)
) STRICT;
INSERT INTO "team_runs" VALUES('99bfb2dc-10b8-4a27-9e31-6b5da22617d4','operator',X'','demo',1798196398780,'{"spec":null,"plan":{"tasks":[{"id":"t0","title":"Write file 0","description":"d","model":"vllm/t0","priority":"normal","steps":[{"title":"x"}]},{"id":"t1","title":"Write file 1","description":"d","model":"vllm/t1","priority":"normal","steps":[{"title":"x"}]},{"id":"t2","title":"Write file 2","description":"d","model":"vllm/t2","priority":"normal","steps":[{"title":"x"}]},{"id":"t3","title":"Write file 3","description":"d","depends_on":["t1"],"model":"vllm/t3","priority":"normal","steps":[{"title":"x"}]}]},"planned_for":null,"wants_review":false,"hold":null,"verify":"! ls t1","preparation":{"setup":null,"copy":[],"command_seconds":1800},"workers":3,"attempts":3,"attempt_seconds":3600,"budget":null,"priorities":{},"retries":{},"flags":{"model":"vllm/m","agent":null,"base_url":"http://127.0.0.1:8000/v1","is_incomplete":false}}');
INSERT INTO "team_progress" VALUES('99bfb2dc-10b8-4a27-9e31-6b5da22617d4','{"state":"failed","reason":null,"base":"0cbc886d4004c446c8550d143b413f432e979eca","tip":"4cfa968de900f526b16c6f06b96c60db2b530241","baseline":{"command":"! ls t1","failure":null},"landing":null,"survey":null,"sessions":[],"lessons":["(t1) An attempt failed. `! ls t1` failed on the merged result: t1 [exit code 1]"],"notes":[],"checks":{"passed":1,"failed":3}}');
INSERT INTO "team_tasks" VALUES('99bfb2dc-10b8-4a27-9e31-6b5da22617d4','t1','{"state":"failed","definition":"cb5473ceb9d79009a84132dbc7b48bb8","round":0,"attempts":3,"underway":null,"is_planned":true,"steps":[{"step":{"title":"x"},"state":"pending","output":null}],"sessions":[{"id":"9f6e1337-d816-4062-829c-3d2f717dab8f","role":"kobold","agent":"coding","model":"vllm/t1","usage":{"input_tokens":3527,"cached_tokens":0,"cache_write_tokens":0,"output_tokens":20}},{"id":"32ad4155-e860-4290-8acd-3c2c2f8520a0","role":"kobold","agent":"coding","model":"vllm/t1","usage":{"input_tokens":3665,"cached_tokens":0,"cache_write_tokens":0,"output_tokens":20}},{"id":"3960c5ec-437f-4c8c-95fd-d232fa97f038","role":"kobold","agent":"coding","model":"vllm/t1","usage":{"input_tokens":3635,"cached_tokens":0,"cache_write_tokens":0,"output_tokens":20}}],"commit":"8a9f5b4d3d9c59aef890bf394a2a2b2e21093394","kept":"8a9f5b4d3d9c59aef890bf394a2a2b2e21093394","changed":["t1"],"flags":[],"summary":"Done.","lessons":[],"evidence":"`! ls t1` failed on the merged result:\nt1\n[exit code 1]","has_conflict":false}');
INSERT INTO "team_tasks" VALUES('99bfb2dc-10b8-4a27-9e31-6b5da22617d4','t0','{"state":"landed","definition":"b2295aa973cb9e75fa2bd71cb6fcea99","round":0,"attempts":1,"underway":null,"is_planned":true,"steps":[{"step":{"title":"x"},"state":"pending","output":null}],"sessions":[{"id":"21460f8e-86f3-4fc6-8ed3-64fcbd1ac45b","role":"kobold","agent":"coding","model":"vllm/t0","usage":{"input_tokens":3505,"cached_tokens":0,"cache_write_tokens":0,"output_tokens":20}}],"commit":"f162d8107763913aa45a00784be26f313fd26594","kept":null,"changed":["t0"],"flags":[],"summary":"Done.","lessons":[],"evidence":null,"has_conflict":false}');
INSERT INTO "team_tasks" VALUES('99bfb2dc-10b8-4a27-9e31-6b5da22617d4','t2','{"state":"landed","definition":"5004ed179fb70dbf5744f59e8dc808e2","round":0,"attempts":1,"underway":null,"is_planned":true,"steps":[{"step":{"title":"x"},"state":"pending","output":null}],"sessions":[{"id":"6a8f97a2-7a6a-40bd-855c-65d9836c61cb","role":"kobold","agent":"coding","model":"vllm/t2","usage":{"input_tokens":3535,"cached_tokens":0,"cache_write_tokens":0,"output_tokens":20}}],"commit":"4cfa968de900f526b16c6f06b96c60db2b530241","kept":null,"changed":["t2"],"flags":[],"summary":"Done.","lessons":[],"evidence":null,"has_conflict":false}');
INSERT INTO "team_tasks" VALUES('99bfb2dc-10b8-4a27-9e31-6b5da22617d4','t3','{"state":"pending","definition":"1e2f4f4f458f85565b7795572f24cc37","round":0,"attempts":0,"underway":null,"is_planned":true,"steps":[{"step":{"title":"x"},"state":"pending","output":null}],"sessions":[],"commit":null,"kept":null,"changed":[],"flags":[],"summary":null,"lessons":[],"evidence":null,"has_conflict":false}');
INSERT INTO table_sets (name, version) VALUES ('team', 1);
