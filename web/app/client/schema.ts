// Made from crates/server/openapi.json by `npm run build`.

export interface paths {
    "/api/v1/account": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The caller's profile, limits and usage. */
        get: operations["get_account"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/agents": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The agents that a session can use. */
        get: operations["list_agents"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/billing": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What is for sale, and the caller's last 500 transactions. */
        get: operations["get_billing"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/billing/check": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Asks IntaSend about the caller's unpaid orders, and credits what has been paid. */
        post: operations["check_payments"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/billing/checkout": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Orders 30 days of a tier, at the server's price. The tier changes when IntaSend confirms the payment. */
        post: operations["check_out"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/billing/orders/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Withdraws an unpaid order. If money arrives for it after all, that still counts. */
        delete: operations["cancel_order"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/billing/transactions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** For the operator: the last 500 transactions of all users. */
        get: operations["list_transactions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/folders": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The names of the folders in a workspace, which could be workspaces themselves. */
        get: operations["list_folders"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/keys/audit": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What was done with stored keys, the oldest first. */
        get: operations["read_key_audit"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/mcp": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The MCP servers of a workspace. None is started. */
        get: operations["list_mcp_servers"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/mcp/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Adds a server to the operator's own settings. */
        put: operations["add_mcp_server"];
        post?: never;
        /** Removes a server from the file of lair's that names it. */
        delete: operations["remove_mcp_server"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/mcp/{name}/start": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Starts a server, and keeps it running for the operator's sessions in this workspace. */
        post: operations["start_mcp_server"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/mcp/{name}/stop": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stops a server. From their next turn, sessions in this workspace go without it. */
        post: operations["stop_mcp_server"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/me": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Who the token belongs to. */
        get: operations["get_me"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/project": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What lair finds in a workspace. Nothing is run. */
        get: operations["get_project"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/providers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The providers, and whether each is ready. Nothing is sent to them. */
        get: operations["list_providers"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/providers/{name}/key": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Stores a provider's key in place of its last one. The code `NO_KEYCHAIN` says that the server has none. */
        put: operations["store_key"];
        post?: never;
        /** Deletes a provider's stored keys. */
        delete: operations["delete_key"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/providers/{name}/models": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The models that lair's table or the settings name for a provider. */
        get: operations["list_models"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/search": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Up to 50 of the caller's sessions whose messages have all the words. */
        get: operations["search_sessions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The caller's sessions, the most recently used first. The header `X-Total-Count` has their number on all pages. */
        get: operations["list_sessions"];
        put?: never;
        /** Makes a session. It asks no model until it has a message. */
        post: operations["create_session"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** One session, or a subagent's. */
        get: operations["get_session"];
        put?: never;
        post?: never;
        /** Ends its turn, and deletes its log. The workspace stays. */
        delete: operations["delete_session"];
        options?: never;
        head?: never;
        /** Renames or archives a session, or chooses the agent or model of its next turn. */
        patch: operations["update_session"];
        trace?: never;
    };
    "/api/v1/sessions/{id}/answers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Answers a `request_opened` event. Only the operator approves leaving the sandbox, or anything for good. */
        post: operations["answer_request"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/assessment": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The session's findings, and each run of a command tool with its output. */
        get: operations["get_assessment"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Ends the turn, if one runs or waits. */
        post: operations["cancel_turn"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/commands": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The session's slash commands, and then its skills. */
        get: operations["list_commands"];
        put?: never;
        /** Runs a slash command. */
        post: operations["run_command"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/compact": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Summarises the history, and answers when that is done. */
        post: operations["compact"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/continue": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Finishes a turn that was cancelled, stopped by a limit, or cut off by a restart. */
        post: operations["continue_turn"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/diff": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What a turn or the whole session changed in files, or has changed so far. */
        get: operations["get_diff"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Server-sent events: `session_started`, the stored ones, the reply so far, and then everything as it happens. */
        get: operations["stream_events"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/export": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The conversation as the document that `lair sessions export` writes. */
        get: operations["export"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/fork": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Copies the conversation into a new session. */
        post: operations["fork"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/log": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** A page of stored events. */
        get: operations["read_log"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/messages": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Starts a turn, or steers the one that runs. The session's events tell what comes of it. */
        post: operations["send_message"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/mode": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Whether the next turn plans or works, and the effort that was chosen for it. */
        get: operations["get_mode"];
        /** Chooses that, from the next turn on. A session with a read-only sandbox can only plan. */
        put: operations["set_mode"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/redo": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Brings back the turn that was undone last. */
        post: operations["redo"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/relay-reply": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Hands in a web chat's reply to a `relay_message` event. If it is refused, a `notice` says why. */
        post: operations["send_relay_reply"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/report": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The report as a file, as `lair report` writes it. */
        get: operations["get_report"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/rewind": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Takes back a turn and all later ones. */
        post: operations["rewind_to"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/skills": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Has the agent carry out a skill. */
        post: operations["run_skill"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/tools": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The scope and the command tools of the session's owner. */
        get: operations["list_command_tools"];
        put?: never;
        /** Runs a command tool under the session's scope and rules, as server-sent events. Closing the stream stops it. */
        post: operations["run_command_tool"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/transcript": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The conversation as typed items, without what was undone. */
        get: operations["get_transcript"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/turns": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The session's turns, oldest first. */
        get: operations["list_turns"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions/{id}/undo": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What to ask the user before an undo. */
        get: operations["preview_undo"];
        put?: never;
        /** Takes back the last turn: its files and its part of the conversation. */
        post: operations["undo"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/settings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Each value in force in a workspace. A list that adds up appears once for each file that adds to it. */
        get: operations["list_settings"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/settings/{key}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /**
         * Writes a setting to the operator's own file, unless the settings would then not work. It holds from each session's
         *     next turn. In `server.*` and `accounts.*`, only tokens and the lists of people hold before the next start.
         */
        put: operations["set_setting"];
        post?: never;
        /** Removes a setting from the operator's own file. */
        delete: operations["unset_setting"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/skills": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The skills that a user can run. */
        get: operations["list_skills"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/study/device": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The zone that the caller's dates are in. */
        get: operations["get_time_zone"];
        /** Tells which zone the client is in. The first that is told applies, until the caller chooses one. */
        put: operations["report_time_zone"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/study/modes": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The built-in modes, and then the agents that extend one of them. */
        get: operations["list_study_modes"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/study/preferences": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The caller's reply language and time zone, if they have chosen any. */
        get: operations["get_study_preferences"];
        /** Replaces both. */
        put: operations["set_study_preferences"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/study/records/{kind}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Classes and tasks come by date, and subjects by term and name. */
        get: operations["list_study_records"];
        put?: never;
        /** A date without an offset is in the caller's time zone. */
        post: operations["create_study_record"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/study/records/{kind}/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** With its long texts. */
        get: operations["get_study_record"];
        put?: never;
        post?: never;
        /** Deletes it for good, with all that belongs to it. */
        delete: operations["delete_study_record"];
        options?: never;
        head?: never;
        /** Changes the fields that are given. `null` clears one. */
        patch: operations["update_study_record"];
        trace?: never;
    };
    "/api/v1/study/sessions/{id}/messages": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Like a session's `messages`, with a mode and the record that is in view. */
        post: operations["send_study_message"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/teams": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The caller's projects and runs, or everyone's for the operator. Folders are named from the server's root. */
        get: operations["list_teams"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/teams/projects/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Its specification and features. */
        get: operations["get_team_project"];
        put?: never;
        post?: never;
        /** Forgets its specification and features. Its folder and its runs stay. */
        delete: operations["forget_team_project"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/teams/projects/{id}/paths": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Sets the further folders that its Kobolds may change, from a run's next start. */
        put: operations["set_external_paths"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/teams/runs/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Its tasks, with the ids of their sessions, which are their transcripts. */
        get: operations["get_team_run"];
        put?: never;
        post?: never;
        /** Forgets a run that is not at work, with its transcripts. Its branches stay. */
        delete: operations["delete_team_run"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/teams/runs/{id}/control": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Steers it, or replaces its plan. `resume`, `approve`, `retry`, `answer` and `reopen` have this server take it up if need be. */
        post: operations["control_team_run"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/teams/runs/{id}/diff": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** A unified diff. It is never cut. */
        get: operations["get_team_diff"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/teams/runs/{id}/files": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Every file of that diff. */
        get: operations["get_team_files"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/teams/runs/{id}/merge": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What a merge would meet. */
        get: operations["get_team_outlook"];
        put?: never;
        /**
         * Merges its branch into the one that is checked out. `NOT_MERGED` tells why it did not, and has the `reason`
         *     `cancelled` if it was. After a conflict or a failed check, a run that had ended goes on with a task that resolves it.
         */
        post: operations["merge_team_run"];
        /** Cancels the merge under way, unless it has begun to write files. */
        delete: operations["cancel_team_merge"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/teams/runs/{id}/report": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The run as Markdown, fit for a pull request. */
        get: operations["get_team_report"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/users": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** For the operator: every account, with its token counts and tool calls. */
        get: operations["list_users"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/users/{user}/tier": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** For the operator: gives a user a tier in place of theirs, paid or not. */
        put: operations["set_tier"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/worktrees": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The worktrees of a workspace's repository. */
        get: operations["list_worktrees"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/worktrees/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Deletes a worktree and its ignored files. */
        delete: operations["remove_worktree"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/worktrees/{name}/merge": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Merges a worktree into the checked-out branch, and answers once the merged result has been checked. `NOT_MERGED`
         *     has the `reason` `changed_tests` if accepting those would let it pass.
         */
        post: operations["merge_worktree"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/ws": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** A WebSocket that takes `ClientFrame`s and sends `ServerFrame`s. */
        get: operations["open_socket"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** @description All that is known of one user. */
        AccountReport: components["schemas"]["User"] & {
            quota: components["schemas"]["Quota"];
            usage: components["schemas"]["UserUsage"];
        };
        /** @description A call as it would run, with its description. */
        Action: {
            /**
             * @description If the model called an MCP tool through `call_mcp_tool`, this is the call of that tool. It is
             *     always in the tool's own names and types.
             */
            call: components["schemas"]["ToolCall"];
            description: components["schemas"]["Description"];
        };
        /** @enum {string} */
        Activity: "idle" | "running" | "waiting";
        Agent: {
            name: string;
            description: string;
            /** @description `project`, `user` or `built-in`. */
            source: string;
            /** @description A project's is named from the workspace. Only the operator is told of others. */
            file?: string | null;
            model?: string | null;
            skills: string[];
            /** @description `*` stands for all. */
            tools: string[];
            refused_tools: string[];
        };
        AllUsers: {
            users: components["schemas"]["AccountReport"][];
            /** @description The names that a user's tier can be set to. */
            tiers: string[];
        };
        Answer: {
            text: string;
            /** @enum {string} */
            kind: "text";
        } | {
            remember?: components["schemas"]["Remember"];
            /** @enum {string} */
            kind: "approve";
        } | {
            reason?: string | null;
            /** @enum {string} */
            kind: "deny";
        };
        ApiError: {
            /** @description The cause and the next step, for people. */
            error: string;
            /** @description For programs, such as `NOT_FOUND`. */
            code: string;
        };
        Assessment: {
            summary?: string | null;
            /** @description The gravest first. */
            findings: components["schemas"]["Finding"][];
            /** @description The oldest first, with those that were refused. */
            runs: components["schemas"]["ToolRun"][];
        };
        AuditEntry: {
            /** Format: int64 */
            number: number;
            /** Format: date-time */
            at: string;
            /** Format: date-time */
            ended_at?: string | null;
            owner: string;
            /** @description `agent`, or the front end whose client made the call. */
            via: string;
            session_id: string;
            workspace: string;
            call_id: string;
            tool: string;
            arguments: unknown;
            /** @description A refused call has no command line and no checked targets. */
            command?: string | null;
            targets: string[];
            scope: string[];
            outcome: components["schemas"]["RunOutcome"];
            /** @description How it exited, or why it was refused. */
            detail: string;
        };
        /**
         * @description Who wrote a [`UserMessage`]. Only the user's own words survive compaction verbatim.
         * @enum {string}
         */
        Author: "user" | "lair" | "shell";
        Billing: {
            plans: components["schemas"]["BillingPlan"][];
            transactions: components["schemas"]["Transaction"][];
        };
        /** @description A tier as the billing page shows it. An absent limit is no limit. */
        BillingPlan: {
            tier: string;
            /** @description Decimal text. The free tier has none. */
            price?: string | null;
            currency: string;
            /** Format: int32 */
            days: number;
            /** Format: int32 */
            active_chats?: number | null;
            /** Format: int32 */
            messages_per_day?: number | null;
            /** Format: int32 */
            disk_mb?: number | null;
            /** @description Whether this user can buy it now. */
            is_offered: boolean;
        };
        /** @description A call, with all that has happened to it. */
        Call: {
            action: components["schemas"]["Action"];
            status: components["schemas"]["CallStatus"];
            /** @description The end of what it has printed while it runs. Its result replaces this. */
            output: string;
            /** @description What the user was asked on its behalf. */
            exchanges: components["schemas"]["Exchange"][];
            subagent?: components["schemas"]["Subagent"] | null;
            result?: components["schemas"]["ToolResult"] | null;
        };
        /** @enum {string} */
        CallKind: "read" | "search" | "edit" | "delete" | "execute" | "delegate" | "ask" | "show" | "record" | "other";
        /** @enum {string} */
        CallStatus: "queued" | "running" | "waiting" | "done" | "failed" | "denied";
        ChangedTest: {
            file: string;
            reason?: string | null;
        };
        /** @description A run of the verify command, or of a hook at the end of a turn. */
        Check: {
            command: string;
            output: string;
            /** @description `None` while it runs, and if the turn ended before it did. */
            passed?: boolean | null;
        };
        Checkout: {
            /** @description IntaSend's page for this order. */
            url: string;
        };
        ClientFrame: {
            session_id: components["schemas"]["SessionId"];
            /** Format: int64 */
            after?: number;
            /** @enum {string} */
            type: "watch";
        } | {
            session_id: components["schemas"]["SessionId"];
            /** @enum {string} */
            type: "watch_transcript";
        } | {
            session_id: components["schemas"]["SessionId"];
            /** @enum {string} */
            type: "unwatch";
        };
        Command: {
            /** @description Without the slash. */
            name: string;
            /** @description What may follow the name. Empty if nothing may. */
            argument: string;
            summary: string;
        };
        CommandLine: {
            /** @description As for a message. It counts if the command sends one, as a skill does. */
            id?: string | null;
            /** @description As it was typed, with its slash. */
            text: string;
        };
        CommandOutcome: {
            /** @enum {string} */
            type: "sent";
        } | {
            text: string;
            patch: string;
            warnings: string[];
            /** @enum {string} */
            type: "report";
        } | {
            /** @enum {string} */
            type: "no_command";
        } | {
            error: string;
            /** @enum {string} */
            type: "unknown";
        } | {
            /** @enum {string} */
            type: "help";
        } | {
            /** @enum {string} */
            type: "undo";
        } | {
            /** @enum {string} */
            type: "redo";
        } | {
            /** @enum {string} */
            type: "rewind";
        } | {
            /** @enum {string} */
            type: "copy";
        };
        CommandToolView: {
            name: string;
            description: string;
            /** @description A JSON Schema. */
            parameters: unknown;
            needs_confirmation: boolean;
        };
        CommandTools: {
            /** @description What a tool with a target may be aimed at. */
            scope: string[];
            tools: components["schemas"]["CommandToolView"][];
        };
        /** @description What a session works with. A resumed session keeps it, unless its flags say otherwise. */
        Context: {
            /** @default  */
            agent?: string;
            /** @default  */
            model?: string;
            /**
             * @description Whether the user named `model`, which then wins over any agent's own.
             * @default false
             */
            model_is_chosen?: boolean;
            /** @default  */
            system?: string;
            /** @default [] */
            tools?: components["schemas"]["ToolSpec"][];
            /**
             * @description Whether `system` tells the model that it can only plan.
             * @default false
             */
            read_only?: boolean;
            /**
             * @description The reasoning effort that the user chose for this session.
             * @default null
             */
            effort?: string | null;
            /**
             * @description The `--base-url` flag, unless it may hold a credential.
             * @default null
             */
            base_url?: string | null;
            /**
             * @description Whether the model was reached at another address than its provider's usual one, by any setting.
             * @default false
             */
            is_redirected?: boolean;
            /**
             * @description The `--verify` flag.
             * @default null
             */
            verify?: string | null;
        };
        /** @description A call that a rule, the user or the lack of a user refused. */
        Denied: {
            call_id: string;
            name: string;
            /** @description What the call would have done, such as `Run git push`. */
            summary: string;
        };
        /** @description What a call does, in words for people and in terms for rules. Its text is the model's, and is not made safe. */
        Description: {
            kind: components["schemas"]["CallKind"];
            /** @description Such as `Read`. */
            verb: string;
            /** @description What the verb acts on, such as a file's name or a command. */
            subject: string;
            /** @description The files that it acts on, as the model wrote them. Rules with a pattern are tried on these. */
            paths: string[];
            /** @description The folder that it searches or runs in, if it names one. */
            folder?: string | null;
            /** @description The shell line that it runs. Rules with a pattern are tried on each of its commands. */
            command?: string | null;
            /**
             * Format: int32
             * @description The line of the first path at which the call begins.
             */
            line?: number | null;
            /** @description Markdown that the call is there to show. */
            markdown?: string | null;
            /** @description Whether it reads or searches the web. */
            is_on_web?: boolean;
            /** @description Whether `/background` can turn it into a job while it runs. */
            can_go_to_background?: boolean;
        };
        Diff: {
            /** @description In git's format. Empty if no file changed. */
            patch: string;
            /** @description What the patch cannot show. */
            warnings: string[];
        };
        /**
         * @description Why a turn ended.
         * @enum {string}
         */
        Ending: "done" | "failed" | "blocked" | "max_steps" | "max_cost" | "loop" | "interrupted";
        /** @description Later releases add types and fields, so match with `..` and a wildcard arm. */
        Event: {
            session_id: components["schemas"]["SessionId"];
            /** @enum {string} */
            type: "session_started";
        } | (components["schemas"]["Context"] & {
            /** @enum {string} */
            type: "context_set";
        }) | (components["schemas"]["Mode"] & {
            /** @enum {string} */
            type: "mode_set";
        }) | {
            added: components["schemas"]["Permission"][];
            revoked: components["schemas"]["Permission"][];
            /** @enum {string} */
            type: "grants_changed";
        } | {
            resumed: boolean;
            /** @enum {string} */
            type: "turn_started";
        } | (components["schemas"]["UserMessage"] & {
            /** @enum {string} */
            type: "user_message";
        }) | {
            facts: {
                [key: string]: string;
            };
            /** @enum {string} */
            type: "environment";
        } | {
            text: string;
            /** @enum {string} */
            type: "text_delta";
        } | {
            text: string;
            /** @enum {string} */
            type: "reasoning_delta";
        } | {
            reason: string;
            /** @enum {string} */
            type: "reply_discarded";
        } | {
            /** Format: int64 */
            seconds: number;
            /** @enum {string} */
            type: "retry_countdown";
        } | {
            usage: components["schemas"]["Usage"];
            /** @enum {string} */
            type: "attempt_failed";
        } | (components["schemas"]["Reply"] & {
            /** @enum {string} */
            type: "assistant_message";
        }) | (components["schemas"]["ToolCall"] & {
            /** @enum {string} */
            type: "tool_call";
        }) | {
            call_id: string;
            stream: components["schemas"]["Stream"];
            text: string;
            /** @enum {string} */
            type: "tool_output";
        } | {
            call_id: string;
            usage: components["schemas"]["Usage"];
            /** @enum {string} */
            type: "tool_spent";
        } | (components["schemas"]["ToolResult"] & {
            /** @enum {string} */
            type: "tool_result";
        }) | {
            files: {
                [key: string]: string;
            };
            /** @enum {string} */
            type: "files_seen";
        } | (components["schemas"]["Question"] & {
            request_id: string;
            call_id: string;
            subagent_call?: components["schemas"]["ToolCall"] | null;
        } & {
            /** @enum {string} */
            type: "request_opened";
        }) | {
            request_id: string;
            answer: components["schemas"]["Answer"];
            /** @enum {string} */
            type: "request_answered";
        } | (components["schemas"]["RelayMessage"] & {
            /** @enum {string} */
            type: "relay_message";
        }) | {
            call_id: string;
            session_id: components["schemas"]["SessionId"];
            agent: string;
            /** @enum {string} */
            type: "subagent_started";
        } | {
            call_id: string;
            usage: components["schemas"]["Usage"];
            /** @enum {string} */
            type: "subagent_finished";
        } | {
            command: string;
            /** @enum {string} */
            type: "check_started";
        } | {
            command: string;
            passed: boolean;
            output: string;
            /** @enum {string} */
            type: "check_finished";
        } | (components["schemas"]["Proof"] & {
            /** @enum {string} */
            type: "proof";
        }) | {
            call_ids: string[];
            /** @description The results are still sent, and the provider leaves them out, so that signed reasoning stays valid. */
            by_provider?: boolean;
            /** @enum {string} */
            type: "results_cleared";
        } | {
            summary: string;
            kept: number;
            usage: components["schemas"]["Usage"];
            /** @description The skills that were loaded in the replaced messages. The model reads them after the summary. */
            instructions?: string[];
            /** @enum {string} */
            type: "compacted";
        } | {
            id?: string | null;
            /** @enum {string} */
            type: "snapshot";
        } | {
            /** Format: int64 */
            to_seq: number;
            redo: boolean;
            /** @enum {string} */
            type: "rewound";
        } | {
            level: components["schemas"]["NoticeLevel"];
            text: string;
            /** @enum {string} */
            type: "notice";
        } | {
            reason: components["schemas"]["Ending"];
            text: string;
            usage: components["schemas"]["Usage"];
            error_kind?: components["schemas"]["ProviderErrorKind"] | null;
            /** @description The calls that were refused. They do not change the `reason`. */
            denied?: components["schemas"]["Denied"][];
            /** @description What the model says that it assumed. */
            assumptions?: string[];
            unchecked?: components["schemas"]["Unchecked"] | null;
            /** @description What the model had written of a reply when the turn was interrupted. The model does not see it again. */
            cut_short?: string;
            /** @description The turn was asked for a plan, and `text` is that plan. */
            is_plan?: boolean;
            /** @enum {string} */
            type: "turn_finished";
        };
        /** @description A question or an approval, and its answer once there is one. */
        Exchange: {
            request_id: string;
            question: components["schemas"]["Question"];
            subagent_action?: components["schemas"]["Action"] | null;
            answer?: components["schemas"]["Answer"] | null;
        };
        Export: {
            markdown: string;
            /** @description The same document in parts, with its pictures, for showing it as a page. */
            passages: components["schemas"]["Passage"][];
        };
        Finding: {
            /** @description One line */
            title: string;
            severity: components["schemas"]["Severity"];
            /** @description A host, HOST:PORT or URL */
            target: string;
            /** @description Lines copied exactly from one tool's output, and nothing else */
            evidence: string;
            /** @description What the risk is, and what to do about it */
            remedy: string;
            /**
             * Format: int64
             * @description The run's number in the audit log. It is found from the evidence, and never taken on a model's word.
             */
            run: number;
        };
        ForkChoice: {
            /** @description How many turns the new session keeps. The default is all. */
            turns?: number | null;
            /** @description For the operator: the name of a new worktree, which gets the files as they were then. */
            worktree?: string | null;
        };
        FoundSession: {
            session: components["schemas"]["Session"];
            /** @description A passage that has some of the words. */
            excerpt: string;
        };
        Image: {
            /** @description `image/png`, `image/jpeg`, `image/gif` or `image/webp`. */
            media_type: string;
            /** @description The file's bytes in standard base64. */
            data: string;
        };
        Item: (components["schemas"]["UserMessage"] & {
            /** @enum {string} */
            kind: "message";
        }) | {
            text: string;
            reasoning: string;
            /** @enum {string} */
            kind: "reply";
        } | (components["schemas"]["Call"] & {
            /** @enum {string} */
            kind: "call";
        }) | (components["schemas"]["Check"] & {
            /** @enum {string} */
            kind: "check";
        }) | {
            text: string;
            /** @enum {string} */
            kind: "summary";
        } | {
            agent: string;
            model: string;
            is_change: boolean;
            /** @enum {string} */
            kind: "context";
        } | {
            level: components["schemas"]["NoticeLevel"];
            text: string;
            /** @enum {string} */
            kind: "notice";
        } | (components["schemas"]["Receipt"] & {
            /** @enum {string} */
            kind: "receipt";
        }) | {
            reason: components["schemas"]["Ending"];
            text: string;
            usage: components["schemas"]["Usage"];
            /** @description Whether `text` is a plan, which `/build` accepts. */
            is_plan: boolean;
            /** @enum {string} */
            kind: "ending";
        };
        KeyUse: {
            /** @description RFC 3339. */
            time: string;
            /** @description `create`, `rotate`, `read` or `delete`. */
            action: string;
            id: string;
            provider: string;
            store: string;
            success: boolean;
            /** @description The folder that lair worked in. */
            workspace?: string | null;
        };
        /** @description Only the operator is told `source`, `target` and `problem`. */
        McpServer: {
            name: string;
            /**
             * @description `ready` (each session starts it), `running`, `stopped`, `disabled`, `untrusted`, `broken`, or `available` for
             *     an installed package that is not set up.
             */
            state: string;
            /** @description The file that names it. */
            source?: string | null;
            /** @description Its command or URL, without secrets. */
            target?: string | null;
            problem?: string | null;
            /** @description While it is running. */
            tools: components["schemas"]["McpTool"][];
        };
        McpTool: {
            name: string;
            description: string;
        };
        Me: {
            owner: string;
            role: components["schemas"]["Role"];
            /** @description lair's. */
            version: string;
            /** @description What a new session gets unless it names another. */
            default_model?: string | null;
            default_agent: string;
            max_message_bytes: number;
            has_accounts: boolean;
            has_billing: boolean;
            /** @description The caller has a folder of their own, which lair reads only through the sandbox. */
            is_confined: boolean;
        };
        /** @description How the user has asked a session to work, from its next turn on. */
        Mode: {
            /**
             * @description It changes no file, and answers with a plan.
             * @default false
             */
            is_planning?: boolean;
            /**
             * @description How long the model thinks, in place of the setting `reasoning_effort`.
             * @default null
             */
            effort?: string | null;
        };
        /** @description Prices are in US dollars for a million tokens. */
        Model: {
            /** @description `provider/model`. */
            name: string;
            /** Format: int64 */
            context_window?: number | null;
            /** Format: double */
            input_price?: number | null;
            /** Format: double */
            output_price?: number | null;
        };
        NewAnswer: {
            request_id: string;
            answer: components["schemas"]["Answer"];
        };
        NewKey: {
            key: string;
            /** @description `keychain`, the default, or `file`: one that only the server's user can read. */
            store?: string | null;
        };
        /** @description A secret is named, as in `${TOKEN}`, and never written out. */
        NewMcpServer: {
            /** @description A program and its arguments. */
            command?: string[] | null;
            url?: string | null;
            env?: {
                [key: string]: string;
            };
            headers?: {
                [key: string]: string;
            };
        };
        NewMessage: {
            /** @description Of the client's choosing. A message whose id the session has accepted before is ignored, so it is safe to resend. */
            id?: string | null;
            text: string;
            images?: components["schemas"]["Image"][];
        };
        NewOrder: {
            tier: string;
        };
        NewSession: {
            /** @description A folder under the server's root, which is created if need be. */
            workspace?: string | null;
            /** @description For the operator: the worktree of that folder to work in, which is made and set up if need be. */
            worktree?: string | null;
            title?: string | null;
            agent?: string | null;
            /** @description `provider/model`, a provider alone, or `relay`. */
            model?: string | null;
        };
        NewTier: {
            tier: string;
            /**
             * Format: int32
             * @description Without it, the tier does not expire.
             */
            days?: number | null;
        };
        NewToolRun: {
            tool: string;
            arguments?: {
                [key: string]: unknown;
            };
            /** @description The user has confirmed this very run, which a tool with `needs_confirmation` needs. */
            confirmed?: boolean;
        };
        NewValue: {
            /** @description As for `lair config set`, or a number, a boolean or a list. */
            value: unknown;
        };
        /** @enum {string} */
        NoticeLevel: "info" | "warning";
        Parameter: {
            name: string;
            /** @description `string`, `number`, `integer`, `boolean` or `file`. */
            type: string;
            description: string;
            required: boolean;
            default?: string | null;
            /** @description Empty if any value of its type will do. */
            enum: string[];
        };
        /** @description A part of the document that can be rendered by itself, so that a fence which a model left open ends with it. */
        Passage: {
            markdown: string;
            /** @description The pictures that belong after it. A Markdown file only says that they were there. */
            images: components["schemas"]["Image"][];
        };
        PaymentCheck: {
            /** @description From IntaSend's receipt, for a payment that lair has not heard of at all. */
            invoice_id?: string | null;
        };
        /** @enum {string} */
        PaymentState: "pending" | "paid" | "failed" | "mismatched" | "abandoned" | "cancelled";
        /** @description One thing that a user can approve, and have remembered. */
        Permission: "network" | {
            /** @description Reach this host, as in `example.com` or `localhost:5432`. */
            host: string;
        } | {
            /** @description Reach these hosts, which are the package registries that the user's tools are set to. */
            registries: string[];
        } | {
            /** @description Change files in this further folder. It is only ever granted, never needed. */
            folder: string;
        } | "git_write" | "large_write" | "without_undo" | "unsandboxed" | {
            /** @description Run commands that begin with these words outside the sandbox. It is only ever granted, never needed. */
            unsandboxed_prefix: string;
        } | {
            /** @description Run exactly this shell line outside the sandbox. It is only ever granted, never needed. */
            unsandboxed_line: string;
        } | {
            /** @description Read this file or folder, which lies outside the workspace, with a file tool. */
            read: string;
        } | {
            /** @description Call this tool, which is marked as needing confirmation. */
            tool: string;
        } | {
            /** @description Do what this `ask` rule of the user's matches. */
            rule: string;
        };
        Project: {
            languages: string[];
            /** @description What probably runs its tests. */
            test_command?: string | null;
            /** @description What ends a turn only when it passes. */
            verify?: string | null;
            product_spec?: string | null;
            /** @description Files such as `AGENTS.md`, which every session reads. */
            instructions: string[];
            /** @description For the operator: files and settings that were skipped, such as those that wait for `lair trust`. */
            warnings: string[];
        };
        /** @description What lair saw when it ran the tests. Nothing in it is a model's claim, except for the reasons. */
        Proof: {
            /** @default failed */
            verdict?: components["schemas"]["Verdict"];
            /** @default null */
            before?: components["schemas"]["TestCounts"] | null;
            /** @default null */
            after?: components["schemas"]["TestCounts"] | null;
            /**
             * @description The tests that fail on the old code and pass on the new.
             * @default []
             */
            fixed?: string[];
            /**
             * @description The tests that ran before, and do not run on the new code even as they were.
             * @default []
             */
            lost?: string[];
            /**
             * @description Each existing test, runner setting or check script whose change the pass depends on.
             * @default []
             */
            changed_tests?: components["schemas"]["ChangedTest"][];
            /**
             * @description Those changes, as a patch.
             * @default
             */
            test_diff?: string;
            /**
             * @description The tests that ran before, and have been renamed, removed or skipped.
             * @default []
             */
            removed?: string[];
            /**
             * @description The tests that fail now.
             * @default []
             */
            failing?: string[];
            /**
             * @description The tests that failed and then passed on the same files. They prove nothing.
             * @default []
             */
            flaky?: string[];
            /**
             * @description With `lair prove --hunks`, the changes of source that no test notices, as `FILE:LINES`.
             * @default null
             */
            unnoticed?: string[] | null;
            /**
             * @description Whatever else a reader should know, such as why a run could not be made.
             * @default []
             */
            notes?: string[];
        };
        /** @description Only the operator is told `base_url` and `key_source`. */
        Provider: {
            name: string;
            /** @description Whether it has all that it needs, such as a key. A local server may still be down. */
            is_configured: boolean;
            default_model?: string | null;
            needs_key: boolean;
            /** @description The variables that its key is looked for in. */
            key_variables: string[];
            key_source?: string | null;
            has_stored_key: boolean;
            base_url?: string | null;
            /** @description Why it is not configured. */
            problem?: string | null;
        };
        /**
         * @description The cause of a [`ProviderError`], which decides whether to retry, compact or give up.
         * @enum {string}
         */
        ProviderErrorKind: "auth" | "quota" | "rate_limited" | "context_overflow" | "unreachable" | "unavailable" | "refused" | "rejected";
        /** @description What a session waits for. */
        Question: {
            question: string;
            context?: string | null;
            /** @enum {string} */
            kind: "question";
        } | {
            permissions: components["schemas"]["Permission"][];
            /** @description What later calls get if the approval is remembered. If there are none, they get `permissions`. */
            grants?: components["schemas"]["Permission"][];
            /** @description The same as a sentence, to be shown beside the choices. */
            covers?: string;
            /** @description The call is running already, as a command is that has just asked for a host. */
            is_mid_call?: boolean;
            /** @enum {string} */
            kind: "approval";
        };
        /** @description How much of a tier is used. An absent limit is no limit. */
        Quota: {
            /** Format: int32 */
            active_chats: number;
            /** Format: int32 */
            max_active_chats?: number | null;
            /** Format: int32 */
            messages_today: number;
            /** Format: int32 */
            max_messages_per_day?: number | null;
            /** Format: double */
            dollars_today: number;
            /** Format: double */
            max_dollars_per_day?: number | null;
            /** Format: int32 */
            max_disk_mb?: number | null;
            /** @description If it is empty, every model is allowed. A final `*` matches anything. */
            models: string[];
            /** Format: date-time */
            messages_reset_at: string;
        };
        /** @description What a person reads at the end of a turn. Every text is plain, and may come from a model or a test. */
        Receipt: {
            verdict?: components["schemas"]["Verdict"] | null;
            /** @description The changed tests with their reasons, which come before anything else. */
            changed_tests: string[];
            test_diff: string;
            /** @description The verdict first, if there is one. */
            lines: string[];
        };
        /** @description An event as it is published: one JSON object. Only a stored event has a `seq`. */
        Record: components["schemas"]["Event"] & {
            /**
             * Format: int64
             * @description Counts from 1 within a session, without gaps.
             */
            seq?: number | null;
        };
        /**
         * @description A message for the chat. The reply goes into `inbox`, or into a
         *     [`Request::RelayReply`](crate::Request::RelayReply).
         */
        RelayMessage: {
            /**
             * Format: int32
             * @description Counts from 1 within a session. Not even an undo makes a number come again.
             * @default 0
             */
            number?: number;
            /**
             * @description To be sent in this order. The chat answers after the last.
             * @default []
             */
            parts?: components["schemas"]["RelayPart"][];
            /**
             * @description Whether a chat that has seen nothing of the session can go on from it.
             * @default false
             */
            stands_alone?: boolean;
            /**
             * @description The files that the user asked to have shown in it.
             * @default []
             */
            files?: string[];
            /** @default  */
            inbox?: string;
            /** @default  */
            outbox?: string;
        };
        RelayPart: {
            /** @description The name of the file in the outbox that holds `text`. */
            file: string;
            text: string;
        };
        RelayReply: {
            text: string;
        };
        /**
         * @description How long an approval holds.
         * @enum {string}
         */
        Remember: "once" | "session" | "always";
        /** @description One whole reply of a model. */
        Reply: {
            /** @description All text, joined as sent, without reasoning. */
            text: string;
            reasoning?: string;
            /** @description The `provider/model` that wrote the reply. */
            model?: string;
            /**
             * @description What the dialect must send back unaltered, such as signed reasoning. It goes only to `model`,
             *     and is dropped when the history before it changes.
             */
            replay?: unknown;
            stop?: components["schemas"]["Stop"];
            usage?: components["schemas"]["Usage"];
        };
        Rewind: {
            /** @description The user's message that began the turn. */
            message: string;
            /** @description A line for each path. */
            changes: string[];
            /** @description What was left alone, and why. */
            warnings: string[];
        };
        RewindChoice: {
            turn: number;
            /** @description Whether the turns' changes to files are taken back too. */
            files: boolean;
            /** @description Those of the doubtful files that are to stay as they are. */
            keep?: string[];
        };
        /** @enum {string} */
        Role: "operator" | "token" | "account";
        /** @enum {string} */
        RunOutcome: "started" | "succeeded" | "failed" | "timed_out" | "cancelled" | "refused";
        RunsAs: {
            name: string;
            arguments: {
                [key: string]: unknown;
            };
        };
        ServerFrame: {
            session_id: components["schemas"]["SessionId"];
            event: components["schemas"]["Record"];
            /** @enum {string} */
            type: "event";
        } | {
            session_id: components["schemas"]["SessionId"];
            transcript: components["schemas"]["Transcript"];
            /** @enum {string} */
            type: "transcript";
        } | {
            session_id: components["schemas"]["SessionId"];
            update: components["schemas"]["Update"];
            /** @enum {string} */
            type: "transcript_update";
        } | {
            session: components["schemas"]["Session"];
            /** @enum {string} */
            type: "session";
        } | {
            session_id: components["schemas"]["SessionId"];
            /** @enum {string} */
            type: "session_deleted";
        } | {
            error: string;
            code: string;
            session_id?: components["schemas"]["SessionId"] | null;
            /** @enum {string} */
            type: "error";
        };
        Session: {
            id: components["schemas"]["SessionId"];
            owner: string;
            /** @description Empty until it is given one, or has a message. */
            title: string;
            /** @description From the server's root, or from an account's own folder. `.` is that folder itself. */
            workspace: string;
            /** @description The name of the worktree of that folder in which it works, if any. */
            worktree?: string | null;
            /** @description Unknown until it is chosen, or a turn has begun. */
            agent?: string | null;
            /** @description `provider/model`, likewise. */
            model?: string | null;
            state: components["schemas"]["Activity"];
            /** @description The messages that it has accepted, and that the model has not read yet. */
            unread: components["schemas"]["Unread"][];
            /** Format: int64 */
            last_seq: number;
            /** @description It does not count against a tier. A message makes it active again. */
            is_archived: boolean;
            /** @description RFC 3339. */
            created_at: string;
            updated_at: string;
        };
        /**
         * Format: uuid
         * @description Names a session. It is random, so its first few characters are enough to tell it from the others.
         */
        SessionId: string;
        SessionUpdate: {
            title?: string | null;
            agent?: string | null;
            model?: string | null;
            is_archived?: boolean | null;
        };
        Setting: {
            key: string;
            /** @description Secrets are hidden. */
            value: unknown;
            /** @description A file and its line, a variable, a flag, or `built in`. */
            origin: string;
            /** @description Whether a file of the workspace sets it. */
            is_projects: boolean;
        };
        /**
         * @description The gravest first.
         * @enum {string}
         */
        Severity: "critical" | "high" | "medium" | "low" | "info";
        /** @description A button on the sign-in page. */
        SignInMethod: {
            /** @description `github` or `oidc`. */
            name: string;
            label: string;
        };
        /** @description What `GET /auth/methods` answers. */
        SignInOptions: {
            methods: components["schemas"]["SignInMethod"][];
            /** @description Why this browser's last sign-in failed. It is told once. */
            problem?: string | null;
        };
        Skill: {
            name: string;
            description: string;
            /** @description `project`, `user` or `built-in`. */
            source: string;
            file?: string | null;
            parameters: components["schemas"]["Parameter"][];
        };
        SkillRun: {
            name: string;
            /** @description Its parameters: strings, numbers or booleans. */
            arguments?: {
                [key: string]: unknown;
            };
            /** @description Any other words. */
            text?: string;
        };
        /**
         * @description What has just happened to a call.
         * @enum {string}
         */
        Step: "queued" | "started" | "asked" | "answered" | "delegated" | "finished";
        /**
         * @description Why a reply ended.
         * @enum {string}
         */
        Stop: "finished" | "output_limit";
        /** @enum {string} */
        Stream: "stdout" | "stderr";
        StudyDevice: {
            /** @description An IANA name. */
            time_zone: string;
        };
        /** @description A message as a student sends it. */
        StudyDraft: {
            /** @description Of the client's choosing. A message whose id the session has accepted before is ignored. */
            id?: string | null;
            text: string;
            images?: components["schemas"]["Image"][];
            mode?: components["schemas"]["StudyMode"];
            /** @description A mode of the user's own, which is an agent that extends a built-in one. It wins over `mode`. */
            agent?: string | null;
            in_view?: components["schemas"]["StudyInView"] | null;
            /** @description The IANA name of the zone that the client is in. */
            time_zone?: string | null;
        };
        /** @description The record that the student has open. */
        StudyInView: {
            kind: components["schemas"]["StudyKind"];
            id: string;
        };
        /** @enum {string} */
        StudyKind: "term" | "subject" | "class" | "task";
        /** @enum {string} */
        StudyMode: "DEFAULT" | "EXAM" | "STUDY" | "REVIEW";
        StudyModeInfo: {
            agent: string;
            description: string;
            mode?: components["schemas"]["StudyMode"] | null;
        };
        StudyPage: {
            /** @description Without their long texts. */
            records: components["schemas"]["StudyRecord"][];
            /**
             * Format: int32
             * @description How many meet the filter, on all pages.
             */
            total: number;
        };
        /** @description What a student has chosen. Without a choice, the settings apply. */
        StudyPreferences: {
            /** @description The language of replies, by name or tag. */
            language?: string | null;
            /** @description An IANA name. It wins over the zone that a client reports. */
            time_zone?: string | null;
        };
        StudyRecord: {
            /** @enum {string} */
            kind: "term";
            id: string;
            name: string;
            order: number;
        } | {
            /** @enum {string} */
            kind: "subject";
            id: string;
            term_name: string;
            term_id: string;
            name: string;
            professor?: string;
            credits: number;
            location?: string;
            schedule_text?: string;
            syllabus_url?: string;
            color_theme: string;
        } | {
            /** @enum {string} */
            kind: "class";
            id: string;
            subject_name: string;
            subject_id: string;
            title?: string;
            start_date?: string;
            end_date?: string;
            /** @enum {string} */
            status: "completed" | "scheduled" | "live";
            topics?: string;
            room_location?: string;
            link?: string;
            meeting_link?: string;
            duration_seconds?: number;
            summary?: string;
            content?: string;
            transcription_text?: string;
        } | {
            /** @enum {string} */
            kind: "task";
            id: string;
            subject_name: string;
            subject_id: string;
            title: string;
            due_date?: string;
            /** @enum {string} */
            status: "todo" | "doing" | "ai_review" | "done";
            /** @enum {string} */
            priority: "medium" | "low" | "high";
            /** @enum {string} */
            task_type: "assignment" | "reading" | "exam" | "essay" | "presentation";
            grade?: string;
            content?: string;
            draft_content?: string;
        };
        StudyValues: {
            name?: string;
            order?: number;
        } | {
            term_id?: string;
            name?: string;
            professor?: string | null;
            credits?: number;
            location?: string | null;
            schedule_text?: string | null;
            syllabus_url?: string | null;
            color_theme?: string;
        } | {
            subject_id?: string;
            title?: string | null;
            start_date?: string | null;
            end_date?: string | null;
            /** @enum {string} */
            status?: "completed" | "scheduled" | "live";
            topics?: string | null;
            room_location?: string | null;
            link?: string | null;
            meeting_link?: string | null;
            duration_seconds?: number | null;
            summary?: string | null;
            content?: string | null;
            transcription_text?: string | null;
        } | {
            subject_id?: string;
            title?: string;
            due_date?: string | null;
            /** @enum {string} */
            status?: "todo" | "doing" | "ai_review" | "done";
            /** @enum {string} */
            priority?: "medium" | "low" | "high";
            /** @enum {string} */
            task_type?: "assignment" | "reading" | "exam" | "essay" | "presentation";
            grade?: string | null;
            content?: string | null;
            draft_content?: string | null;
        };
        Subagent: {
            /** @description The session that has its log. */
            session_id: components["schemas"]["SessionId"];
            agent: string;
        };
        /** @description What a run was approved for. */
        TeamBuild: {
            run: string;
            /** @description Whether it builds the specification itself. Otherwise it adds a feature to what is there. */
            is_whole: boolean;
            features: string[];
            /** @description Whether any of its work was merged, which matters once the run has been deleted. */
            is_merged?: boolean;
        };
        TeamChangedFile: {
            path: string;
            /** @description Its earlier path, if it was moved. */
            moved_from?: string | null;
            /**
             * Format: int64
             * @description In lines. Both are `None` for a binary file.
             */
            added?: number | null;
            /** Format: int64 */
            removed?: number | null;
        };
        /** @description How many merged results were verified. */
        TeamChecks: {
            /** Format: int32 */
            passed: number;
            /** Format: int32 */
            failed: number;
        };
        /** @description An order for a run. The process that holds the run obeys at once; if none does, the next to start it will. */
        TeamControl: {
            /** @enum {string} */
            type: "pause";
        } | {
            /** @enum {string} */
            type: "resume";
        } | {
            /** @enum {string} */
            type: "approve";
        } | {
            /** @enum {string} */
            type: "cancel";
        } | {
            tasks?: string[];
            /** @enum {string} */
            type: "retry";
        } | {
            task: string;
            priority: components["schemas"]["TeamPriority"];
            /** @enum {string} */
            type: "priority";
        } | {
            /** Format: int32 */
            workers: number;
            /** @enum {string} */
            type: "workers";
        } | {
            /** Format: double */
            budget?: number | null;
            /** @enum {string} */
            type: "budget";
        } | {
            plan: components["schemas"]["TeamPlan"];
            /** @enum {string} */
            type: "plan";
        } | {
            was?: components["schemas"]["TeamTask"] | null;
            task?: components["schemas"]["TeamTask"] | null;
            /** @enum {string} */
            type: "edit";
        } | {
            task: string;
            text: string;
            /** @enum {string} */
            type: "answer";
        } | {
            task: string;
            text: string;
            /** @enum {string} */
            type: "reopen";
        } | {
            command: string;
            /** @enum {string} */
            type: "verify";
        } | {
            tests: string[];
            /** @enum {string} */
            type: "known_failures";
        } | {
            text: string;
            /** @enum {string} */
            type: "spec";
        } | {
            command?: string | null;
            /** @enum {string} */
            type: "setup";
        };
        TeamDiff: {
            patch: string;
        };
        /** @description Why an attempt did not land. It is kept after a later one has. */
        TeamFailedAttempt: {
            /** Format: int32 */
            attempt: number;
            evidence: string;
        };
        TeamFeature: {
            name: string;
            description: string;
            priority: components["schemas"]["TeamPriority"];
        };
        /** @description The reviewer's reading of the whole branch against the specification. */
        TeamFinalReview: {
            /** @description The commit that it read. */
            tip: string;
            review?: components["schemas"]["TeamReview"] | null;
        };
        /** @description What a task has landed that the user must agree to at merge. */
        TeamFlag: {
            file: string;
            kind: components["schemas"]["TeamFlagKind"];
            /** @description The Kobold's. */
            reason?: string | null;
        };
        /** @enum {string} */
        TeamFlagKind: "test_changed" | "change_dropped" | "test_deleted" | "check_changed";
        TeamListedProject: {
            id: string;
            name: string;
            owner: string;
            folder: string;
            version: string;
        };
        TeamListedRun: components["schemas"]["TeamSummary"] & {
            version: string;
        };
        TeamMerged: {
            /** @description The branch that the user has checked out. */
            into: string;
            commit: string;
            /** @description False if that branch had all of the work already. */
            has_moved: boolean;
            /** @description See [`Outlook::skipped`]. */
            skipped?: string | null;
        };
        TeamOutlook: {
            /** @description The branch that is checked out, unless there is none or it is the run's. */
            into?: string | null;
            /** @description Whether that has all of the run's branch. */
            is_merged: boolean;
            /** @description Says that it has commits which no check has seen together with the team's work. */
            moved?: string | null;
            /** @description Says that the repository's commit hooks or its signing are not obeyed, and how to have them. */
            skipped?: string | null;
        };
        TeamOverview: {
            /** @description Changes whenever anything in a project or a run does. */
            version: string;
            /** @description Newest first, like the runs. A project's runs are those with its owner and folder. */
            projects: components["schemas"]["TeamListedProject"][];
            runs: components["schemas"]["TeamListedRun"][];
        };
        TeamPaths: {
            /** @description Absolute. */
            paths: string[];
        };
        TeamPlan: {
            tasks: components["schemas"]["TeamTask"][];
        };
        /** @enum {string} */
        TeamPriority: "low" | "normal" | "high" | "critical";
        /** @description It is stored as JSON: give a new field a default. */
        TeamProject: {
            id: string;
            owner: string;
            name: string;
            /** @description The top of its repository. A new project's is made when the first run is approved. */
            folder: string;
            specification: string;
            features: components["schemas"]["TeamFeature"][];
            /** @description Oldest first. */
            builds: components["schemas"]["TeamBuild"][];
            /** @description Further folders that its Kobolds may change. */
            external_paths: string[];
            /**
             * Format: int32
             * @description For its new runs, in place of `team.workers`.
             */
            workers?: number | null;
        };
        /** @description What a Kobold has asked the user. */
        TeamQuestion: {
            id: string;
            text: string;
            answer?: string | null;
        };
        TeamReport: {
            markdown: string;
        };
        TeamReview: {
            is_accepted: boolean;
            reasons: string[];
        };
        /** @enum {string} */
        TeamRole: "wyrm" | "wyvern" | "planner" | "kobold" | "reviewer";
        TeamRun: components["schemas"]["TeamStatus"] & {
            version: string;
        };
        /** @enum {string} */
        TeamRunState: "draft" | "surveying" | "planning" | "review" | "running" | "paused" | "spec_changed" | "over_budget" | "interrupted" | "asking" | "done" | "tests_failing" | "failed" | "cancelled" | "merged";
        /** @description An ordinary session, whose log is the transcript. */
        TeamSession: {
            id: components["schemas"]["SessionId"];
            role: components["schemas"]["TeamRole"];
            agent: string;
            model: string;
            /** @description Of the whole session so far. */
            usage: components["schemas"]["Usage"];
        };
        /** @description One attempt's row in the table. */
        TeamStanding: {
            /** @default null */
            session?: components["schemas"]["SessionId"] | null;
            /** @default  */
            model?: string;
            /**
             * @default {
             *       "input_tokens": 0,
             *       "cached_tokens": 0,
             *       "cache_write_tokens": 0,
             *       "output_tokens": 0
             *     }
             */
            usage?: components["schemas"]["Usage"];
            /** @default null */
            verdict?: components["schemas"]["Verdict"] | null;
            /**
             * @description Why it cannot win.
             * @default null
             */
            fault?: string | null;
            /**
             * @description How many lines it adds and removes.
             * @default 0
             */
            lines?: number;
            /**
             * Format: int32
             * @description How many it passes of the new tests of all attempts with the best verdict, its own included.
             * @default 0
             */
            tests_passed?: number;
            /**
             * Format: int32
             * @description How many those are. It is 0 where that did not have to be asked.
             * @default 0
             */
            tests_tried?: number;
            /** @default null */
            review?: components["schemas"]["TeamReview"] | null;
            /** @default false */
            is_winner?: boolean;
        };
        TeamStatus: components["schemas"]["TeamSummary"] & {
            /** @description The commit that the run began from. */
            base: string;
            tip: string;
            spec?: string | null;
            survey?: components["schemas"]["TeamSurvey"] | null;
            /** @description Where its commands start, from the repository's top. */
            folder: string;
            verify?: string | null;
            setup?: string | null;
            /** Format: int32 */
            workers: number;
            /**
             * Format: double
             * @description In US dollars.
             */
            budget?: number | null;
            checks: components["schemas"]["TeamChecks"];
            /** @description What the user should know, such as that the verify command failed before any work. */
            notes: string[];
            lessons: string[];
            /** @description The tests that failed before the run, and still do. */
            failing: string[];
            /** @description Those of them that keep the run from being done. */
            unexcused: string[];
            /** @description Parts of the names of the tests that may still fail at the end. */
            known_failures: string[];
            /** @description The tests that failed and then passed on the same files. */
            flaky: string[];
            /** @description What Wyvern would have asked, each with what the plan assumes. */
            open_questions: string[];
            final_review?: components["schemas"]["TeamFinalReview"] | null;
            merged?: components["schemas"]["TeamMerged"] | null;
            /** @description Why the last merge failed. */
            merge_failure?: string | null;
            /** @description Whether this server is merging it now. */
            is_merging: boolean;
            /** @description Wyrm's, Wyvern's and the last reviewer's. */
            sessions: components["schemas"]["TeamSession"][];
            /** @description In the plan's order. */
            tasks: components["schemas"]["TeamTaskStatus"][];
        };
        TeamStep: {
            title: string;
            description?: string;
            files_to_create?: string[];
            files_to_modify?: string[];
        };
        TeamStepProgress: {
            step: components["schemas"]["TeamStep"];
            state: components["schemas"]["TeamStepState"];
            output?: string | null;
        };
        /** @enum {string} */
        TeamStepState: "pending" | "completed" | "failed" | "skipped";
        /** @description A run at a glance. */
        TeamSummary: {
            id: string;
            name: string;
            owner: string;
            repository: string;
            branch: string;
            state: components["schemas"]["TeamRunState"];
            /** @description Why it stopped short or, while it is live, what it waits for. */
            reason?: string | null;
            /** @description Whether a process holds it, if only to wait out a pause. */
            is_live: boolean;
            /**
             * Format: int64
             * @description In milliseconds since 1970.
             */
            created_at: number;
            tally: components["schemas"]["TeamTally"];
        };
        /** @description What Wyrm found. */
        TeamSurvey: {
            /** @default  */
            summary?: string;
            /** @default [] */
            stack?: string[];
            /** @default [] */
            agents?: string[];
            /**
             * @description Used if the user gave none.
             * @default null
             */
            verify?: string | null;
            /**
             * @description Only a suggestion: it would have the network, so the user must give it.
             * @default null
             */
            setup?: string | null;
        };
        /** @description How many tasks are how far, and what all sessions have used. */
        TeamTally: {
            total: number;
            landed: number;
            failed: number;
            asking: number;
            /** @description With a Planner or a Kobold. */
            working: number;
            /** @description In the merge queue. */
            queued: number;
            usage: components["schemas"]["Usage"];
        };
        /** @description An unknown field is refused: a misspelt `depends_on` would start a task too early. */
        TeamTask: {
            id: string;
            title: string;
            description: string;
            depends_on?: string[];
            acceptance_criteria?: string[];
            agent?: string | null;
            model?: string | null;
            priority?: components["schemas"]["TeamPriority"];
            /** @description Must pass on the merged result, as the project's command must. */
            verify?: string | null;
            /** @description The files and folders that it is expected to change. */
            files?: string[];
            steps?: components["schemas"]["TeamStep"][];
            /** @description Whether the Planner writes its steps, if it has none. */
            plan_steps?: boolean;
            /**
             * Format: int32
             * @description How many Kobolds make its first attempt side by side.
             */
            best_of?: number | null;
        };
        /** @enum {string} */
        TeamTaskState: "pending" | "planning" | "working" | "asking" | "queued" | "verifying" | "reviewing" | "landed" | "failed" | "blocked";
        TeamTaskStatus: {
            id: string;
            state: components["schemas"]["TeamTaskState"];
            /** @description As planned, with the priority that is in force. */
            task: components["schemas"]["TeamTask"];
            /**
             * Format: int32
             * @description The length of the longest chain of tasks that it depends on, for drawing the graph.
             */
            level: number;
            /** Format: int32 */
            attempts: number;
            steps: components["schemas"]["TeamStepProgress"][];
            /** @description The Planner's, each Kobold's and each reviewer's, oldest first. */
            sessions: components["schemas"]["TeamSession"][];
            usage: components["schemas"]["Usage"];
            /** @description `None` if it has changed nothing. */
            commit?: string | null;
            /** @description What it had landed before it was reopened. That stays on the run's branch. */
            earlier_commits: string[];
            /** @description Holds the work of a task that failed. */
            branch?: string | null;
            changed: string[];
            /** @description Those of them that its plan does not name, if it names any. */
            undeclared: string[];
            /** @description What it has landed that needs a yes at merge. */
            flags: components["schemas"]["TeamFlag"][];
            summary?: string | null;
            /** @description Why the last attempt did not land. */
            evidence?: string | null;
            /** @description Oldest first. They stay once it has landed. */
            failed_attempts: components["schemas"]["TeamFailedAttempt"][];
            proof?: components["schemas"]["Proof"] | null;
            /** @description That proof in words, the verdict first. */
            receipt: string[];
            review?: components["schemas"]["TeamReview"] | null;
            assumptions: string[];
            /** @description While it is `asking`, the last has no answer. */
            questions: components["schemas"]["TeamQuestion"][];
            /** @description What the user said each time that they reopened it. */
            feedback: string[];
            /** @description What lair left out of its commit. */
            notes: string[];
            /** @description The attempts of its `best_of`. */
            standings: components["schemas"]["TeamStanding"][];
        };
        TestCounts: {
            /** Format: int32 */
            passed: number;
            /** Format: int32 */
            failed: number;
            /** Format: int32 */
            skipped: number;
        };
        ToolCall: {
            /** @description A provider passes on what the model sent. The loop replaces an empty or repeated id before it is recorded. */
            call_id: string;
            name: string;
            arguments: {
                [key: string]: unknown;
            };
            /** @description Why the model's arguments could not be read. `arguments` is then empty, so that the history stays valid. */
            malformed?: string | null;
            runs_as?: components["schemas"]["RunsAs"] | null;
            /** @description What an id among the arguments stood for when the call was made, in words for people. */
            about?: string | null;
        };
        ToolResult: {
            call_id: string;
            /** @description The tool's name, which some dialects want back. */
            name?: string;
            is_error: boolean;
            content: string;
            images?: components["schemas"]["Image"][];
            /** @description A unified diff of what the call changed. It is for people; the model does not get it. */
            diff?: string | null;
        };
        ToolRun: components["schemas"]["AuditEntry"] & {
            /** @description Once it has ended. */
            output?: string | null;
        };
        ToolRunNews: {
            command: string;
            /** @enum {string} */
            type: "started";
        } | {
            text: string;
            /** @enum {string} */
            type: "output";
        } | {
            failure?: string | null;
            /** @enum {string} */
            type: "ended";
        };
        /** @description A tool as it is declared to the model. */
        ToolSpec: {
            name: string;
            description: string;
            /** @description A JSON Schema whose root is an object. */
            parameters: unknown;
            /**
             * @description For a tool whose one argument is a text: its grammar, in Lark. Where a dialect allows it, the model then writes
             *     that text bare instead of as JSON.
             */
            grammar?: string | null;
        };
        ToolUse: {
            name: string;
            /** Format: int64 */
            calls: number;
            /**
             * Format: int64
             * @description The calls that failed or were denied.
             */
            errors: number;
        };
        /** @description An attempt to pay, or an order that has had none. */
        Transaction: {
            order_id: string;
            invoice_id?: string | null;
            owner: string;
            tier: string;
            /** @description Decimal text. */
            amount: string;
            currency: string;
            state: components["schemas"]["PaymentState"];
            /** @description Why it was not credited. */
            reason?: string | null;
            /** Format: date-time */
            updated_at: string;
        };
        /** @description The conversation as it stands, without what was undone. */
        Transcript: {
            items: components["schemas"]["Item"][];
            /** @description For the index of each item that began a turn, the number of that turn. */
            openers: {
                [key: string]: number;
            };
            check?: components["schemas"]["Check"] | null;
            /** @description Why the reply under way had to start again. */
            retry?: string | null;
            waiting?: components["schemas"]["Waiting"] | null;
            /** @description What the whole session has used, undone turns included. */
            usage: components["schemas"]["Usage"];
            /** @description How many turns a redo can bring back. */
            undone: number;
        };
        Turn: {
            /** @description From 1. Turns that were undone do not count. */
            number: number;
            /** @description The user's message that began it. */
            message: string;
        };
        /** @description A turn changed files, and no command checked them. */
        Unchecked: {
            /** @description How such a project is usually tested. */
            usual_command?: string | null;
        };
        UndoChoice: {
            /** @description Those of the doubtful files that are to stay as they are. */
            keep?: string[];
        };
        UndoPreview: {
            /**
             * @description The files that undo would change although no file tool wrote them. They changed while one of the turn's
             *     commands ran, so they may be the user's own work.
             */
            doubtful: string[];
        };
        /** @description A message that waits for the model's next step. */
        Unread: {
            /** @description The id that its sender gave it, or else a random one. */
            id: string;
            text: string;
        };
        /** @description What an event changes in a transcript. */
        Update: {
            /** @enum {string} */
            type: "turn_started";
        } | {
            text: string;
            /** @enum {string} */
            type: "reasoning";
        } | {
            text: string;
            /** @enum {string} */
            type: "text";
        } | {
            reason: string;
            /** @enum {string} */
            type: "reply_discarded";
        } | {
            /** Format: int64 */
            seconds: number;
            /** @enum {string} */
            type: "retry_countdown";
        } | {
            item: components["schemas"]["Item"];
            /** @enum {string} */
            type: "added";
        } | {
            turn: number;
            /** @enum {string} */
            type: "turn_opened";
        } | {
            step: components["schemas"]["Step"];
            call: components["schemas"]["Call"];
            /** @enum {string} */
            type: "call";
        } | {
            call_id: string;
            text: string;
            /** @enum {string} */
            type: "output";
        } | {
            command: string;
            /** @enum {string} */
            type: "check_started";
        } | {
            waiting: components["schemas"]["Waiting"];
            /** @enum {string} */
            type: "waiting";
        } | {
            answer?: components["schemas"]["Answer"] | null;
            /** @enum {string} */
            type: "wait_ended";
        } | {
            usage: components["schemas"]["Usage"];
            /** @enum {string} */
            type: "spent";
        } | {
            /** @enum {string} */
            type: "rewound";
        };
        /** @description Tokens and money, for one reply or summed over many. */
        Usage: {
            /**
             * Format: int64
             * @description All input, including what was read from or written to a cache.
             * @default 0
             */
            input_tokens?: number;
            /**
             * Format: int64
             * @default 0
             */
            cached_tokens?: number;
            /**
             * Format: int64
             * @default 0
             */
            cache_write_tokens?: number;
            /**
             * Format: int64
             * @description All output, including reasoning.
             * @default 0
             */
            output_tokens?: number;
            /**
             * Format: double
             * @description Absent when the model's price is unknown.
             * @default null
             */
            cost_usd?: number | null;
        };
        User: {
            /** @description `user:ID`. */
            owner: string;
            name?: string | null;
            email?: string | null;
            github_login?: string | null;
            is_operator: boolean;
            tier: string;
            /** Format: date-time */
            tier_expires_at?: string | null;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            last_seen_at: string;
        };
        /** @description Anything that the model reads in the user's role. */
        UserMessage: {
            text: string;
            images?: components["schemas"]["Image"][];
            /** @description `shell` is a `!command` of the user's, and `lair` is such as a failed check. */
            author?: components["schemas"]["Author"];
            /** @description The circumstances in which it was written, such as the date. The model reads this after `text`; people do not. */
            notes?: string[];
        };
        UserUsage: {
            /**
             * Format: int64
             * @description Requests to a model, subagents' and compaction's included.
             */
            requests: number;
            /** Format: int64 */
            input_tokens: number;
            /** Format: int64 */
            output_tokens: number;
            /**
             * Format: double
             * @description Of the models whose price is known.
             */
            cost_usd: number;
            /** @description Most used first. */
            tools: components["schemas"]["ToolUse"][];
        };
        /** @enum {string} */
        Verdict: "proven" | "passes" | "no_tests" | "tests_changed" | "unproven" | "failed";
        /** @description What a turn needs from a person before it can go on. */
        Wait: {
            request_id: string;
            call_id: string;
            question: components["schemas"]["Question"];
            subagent_call?: components["schemas"]["ToolCall"] | null;
            /** @enum {string} */
            type: "request";
        } | (components["schemas"]["RelayMessage"] & {
            /** @enum {string} */
            type: "relay";
        });
        Waiting: {
            wait: components["schemas"]["Wait"];
            action?: components["schemas"]["Action"] | null;
            /** @description Whether it is an approval that, on a server, only the operator may give. */
            needs_operator: boolean;
        };
        Worktree: {
            name: string;
            branch: string;
            /** @description The files in which it has work that the checked-out branch lacks. */
            unmerged: string[];
        };
        WorktreeMerge: {
            /** @description For the commit. The default is the title of the worktree's newest session. */
            message?: string | null;
            /** @description Whether the check may rest on tests that were changed. */
            accept_changed_tests?: boolean;
        };
        WorktreeMerged: {
            /** @description Empty if the branch had all of it already. */
            files: string[];
            receipt?: components["schemas"]["Receipt"] | null;
            /** @description What holds secrets or lies in another repository, and was not merged. */
            left_out: string[];
        };
        WorktreeRemoved: {
            is_branch_kept: boolean;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    get_account: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AccountReport"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_agents: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Agent"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_billing: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Billing"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    check_payments: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PaymentCheck"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Billing"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    check_out: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewOrder"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Checkout"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    cancel_order: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_transactions: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Transaction"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_folders: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": string[];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    read_key_audit: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["KeyUse"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_mcp_servers: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["McpServer"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    add_mcp_server: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewMcpServer"];
            };
        };
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    remove_mcp_server: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    start_mcp_server: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["McpServer"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    stop_mcp_server: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["McpServer"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_me: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Me"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_project: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Project"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_providers: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Provider"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    store_key: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewKey"];
            };
        };
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    delete_key: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_models: {
        parameters: {
            query?: {
                /** @description `true` asks the provider's server what it serves. */
                served?: boolean;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Model"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    search_sessions: {
        parameters: {
            query: {
                /** @description In any order. A word also finds those that begin with it. */
                words: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FoundSession"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_sessions: {
        parameters: {
            query?: {
                /** @description For the operator: every owner's. */
                all?: boolean;
                /** @description Only those that are archived, or only those that are not. */
                archived?: boolean;
                /** @description Without it, all. */
                limit?: number;
                offset?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Session"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    create_session: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewSession"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Session"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_session: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Session"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    delete_session: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    update_session: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SessionUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Session"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    answer_request: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewAnswer"];
            };
        };
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_assessment: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Assessment"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    cancel_turn: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_commands: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Command"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    run_command: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["CommandLine"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CommandOutcome"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    compact: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    continue_turn: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_diff: {
        parameters: {
            query?: {
                /** @description A turn's number, or `all` for the whole session. The default is the last turn. */
                turn?: string;
            };
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Diff"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    stream_events: {
        parameters: {
            query?: {
                /** @description The `seq` to go on from. The header `Last-Event-ID` wins over it. */
                after?: number;
            };
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/event-stream": components["schemas"]["Record"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    export: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Export"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    fork: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ForkChoice"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Session"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    read_log: {
        parameters: {
            query?: {
                /** @description The `seq` to go on from. */
                after?: number;
                /** @description At most 1,000, which is the default. */
                limit?: number;
            };
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Record"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    send_message: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewMessage"];
            };
        };
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_mode: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Mode"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    set_mode: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Mode"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Mode"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    redo: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rewind"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    send_relay_reply: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RelayReply"];
            };
        };
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_report: {
        parameters: {
            query?: {
                /** @description `markdown`, which is the default, or `html`. */
                format?: string;
            };
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/markdown": string;
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    rewind_to: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RewindChoice"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rewind"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    run_skill: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SkillRun"];
            };
        };
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_command_tools: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CommandTools"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    run_command_tool: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewToolRun"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/event-stream": components["schemas"]["ToolRunNews"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_transcript: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Transcript"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_turns: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Turn"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    preview_undo: {
        parameters: {
            query?: {
                /** @description For a rewind: this turn and all later ones, in place of the last. */
                from?: number;
            };
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["UndoPreview"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    undo: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["UndoChoice"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rewind"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_settings: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Setting"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    set_setting: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewValue"];
            };
        };
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    unset_setting: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_skills: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Skill"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_time_zone: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StudyDevice"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    report_time_zone: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["StudyDevice"];
            };
        };
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_study_modes: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StudyModeInfo"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_study_preferences: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StudyPreferences"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    set_study_preferences: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["StudyPreferences"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StudyPreferences"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_study_records: {
        parameters: {
            query?: {
                term_id?: string;
                subject_id?: string;
                status?: string;
                priority?: string;
                task_type?: string;
                /** @description The earliest start of a class or due date of a task. */
                from?: string;
                /** @description The latest. A date alone includes its whole day. */
                to?: string;
                /** @description Words that must all occur in its texts or its parent's name, in any case. */
                search?: string;
                /** @description 50 unless given, and at most 500. */
                limit?: number;
                offset?: number;
            };
            header?: never;
            path: {
                kind: components["schemas"]["StudyKind"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StudyPage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    create_study_record: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                kind: components["schemas"]["StudyKind"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["StudyValues"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StudyRecord"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_study_record: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                kind: components["schemas"]["StudyKind"];
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StudyRecord"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    delete_study_record: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                kind: components["schemas"]["StudyKind"];
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    update_study_record: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                kind: components["schemas"]["StudyKind"];
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["StudyValues"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StudyRecord"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    send_study_message: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["SessionId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["StudyDraft"];
            };
        };
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_teams: {
        parameters: {
            query?: {
                /** @description A `version`. While it holds, the reply waits, for up to 20 seconds. */
                unless?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TeamOverview"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_team_project: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TeamProject"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    forget_team_project: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    set_external_paths: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TeamPaths"];
            };
        };
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_team_run: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TeamRun"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    delete_team_run: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    control_team_run: {
        parameters: {
            query?: {
                /** @description The run's `version` as the user saw it. If it has changed since, the request is refused with `CHANGED`. */
                version?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TeamControl"];
            };
        };
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_team_diff: {
        parameters: {
            query?: {
                /** @description A task's id. Without one, all that has landed. */
                task?: string;
                /** @description A `path` from the list of files. Without one, all of them. */
                file?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TeamDiff"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_team_files: {
        parameters: {
            query?: {
                /** @description A task's id. Without one, all that has landed. */
                task?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TeamChangedFile"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_team_outlook: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TeamOutlook"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    merge_team_run: {
        parameters: {
            query?: {
                /** @description The run's `version` as the user saw it. If it has changed since, the request is refused with `CHANGED`. */
                version?: string;
                /** @description The user agrees to the changes that the tasks' `flags` list. With any, a merge needs this. */
                accept_changed_tests?: boolean;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TeamMerged"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    cancel_team_merge: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    get_team_report: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TeamReport"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_users: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AllUsers"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    set_tier: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                user: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewTier"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["User"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    list_worktrees: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Worktree"][];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    remove_worktree: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
                /** @description Commit unmerged work to its branch, and keep that. Otherwise such work stops the removal. */
                keep_branch?: boolean;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WorktreeRemoved"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    merge_worktree: {
        parameters: {
            query?: {
                /** @description From the server's root, which is the default. */
                workspace?: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["WorktreeMerge"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WorktreeMerged"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
    open_socket: {
        parameters: {
            query?: {
                /** @description `false` leaves out the `session` and `session_deleted` frames. */
                changes?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            101: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApiError"];
                };
            };
        };
    };
}
