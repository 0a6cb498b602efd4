CREATE TABLE sessions (
    session_id TEXT, title TEXT, agent TEXT, project TEXT, branch TEXT, started TEXT,
    last_active TEXT, turns INTEGER, subagents INTEGER,
    requests INTEGER, input INTEGER, cache_read INTEGER, cache_write INTEGER, output INTEGER,
    reasoning INTEGER, cost_usd REAL, unfinished_requests INTEGER, estimated_extra_usd REAL
);
CREATE TABLE turns (
    session_id TEXT, turn_number INTEGER, turn_id TEXT, prompt TEXT, agent TEXT, project TEXT,
    branch TEXT, started TEXT, duration_ms INTEGER, outcome TEXT, context_tokens INTEGER,
    requests INTEGER, input INTEGER, cache_read INTEGER, cache_write INTEGER, output INTEGER,
    reasoning INTEGER, cost_usd REAL, unfinished_requests INTEGER, estimated_extra_usd REAL
);
CREATE TABLE requests (
    time TEXT, session_id TEXT, turn_number INTEGER, subagent_id TEXT, agent TEXT, project TEXT,
    branch TEXT,
    request_id TEXT, model TEXT, tier TEXT, input INTEGER, cache_read INTEGER, cache_write INTEGER,
    cache_write_1h INTEGER, output INTEGER, reasoning INTEGER, web_searches INTEGER, cost_usd REAL,
    unlogged INTEGER, unfinished INTEGER, estimated_extra_usd REAL
);
CREATE TABLE tool_calls (
    time TEXT, session_id TEXT, turn_number INTEGER, subagent_id TEXT, agent TEXT, project TEXT,
    branch TEXT,
    call_id TEXT, name TEXT, command TEXT, nested INTEGER, mcp_server TEXT, skill TEXT,
    subagent_type TEXT, failed INTEGER, not_run TEXT, exit_code INTEGER, duration_ms INTEGER
);
CREATE TABLE file_changes (
    time TEXT, session_id TEXT, turn_number INTEGER, subagent_id TEXT, agent TEXT, project TEXT,
    branch TEXT,
    call_id TEXT, path TEXT, op TEXT, from_path TEXT, lines_added INTEGER, lines_removed INTEGER
);
