"""Runs lair as an agent of Harbor, for Terminal-Bench and other sets of tasks.

It uploads the `lair` on the PATH, or the one that LAIR_BINARY names. docs/eval.md has the command.
"""

import json
import os
import shlex
import shutil
from pathlib import Path

from harbor.agents.agent_auth_resolution import ModelConnectionSpec
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

PROGRAM = "/usr/local/bin/lair"
TRAJECTORY = "trajectory.json"
# The container is the sandbox, and nobody is there to approve or to undo. Some tasks must leave a server running.
FLAGS = ["--sandbox", "off", "--approve", "all", "--keep-jobs", "--json"]
VARIABLES = {"LAIR_HOME": "/tmp/lair", "LAIR_UNDO": "false"}
PROVIDERS_FAILURE = '"error_kind":"(auth|quota|rate_limited|unavailable|unreachable)"'


class Lair(BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True)
    MODEL_CONNECTION = ModelConnectionSpec()

    @staticmethod
    def name() -> str:
        return "lair"

    def get_version_command(self) -> str:
        return f"{PROGRAM} --version"

    async def install(self, environment: BaseEnvironment) -> None:
        binary = os.environ.get("LAIR_BINARY") or shutil.which("lair")
        if not binary:
            raise FileNotFoundError("There is no lair on the PATH. Set LAIR_BINARY to a build for the tasks' platform.")
        await self.ensure_system_dependencies(environment, ("ca_certificates",))
        await environment.upload_file(Path(binary), PROGRAM)
        await self.exec_as_root(environment, f"chmod 755 {PROGRAM} && {PROGRAM} --version")

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        if not self.model_name:
            raise ValueError("Name a model, as in -m anthropic/claude-opus-5-6.")
        logs, connection = self.environment_logs_dir, self.model_connection
        model = ["-m", self.model_name]
        # Without it, the key of a gateway would go to the provider's own service.
        if connection.execution_base_url:
            model += ["--base-url", connection.execution_base_url]
        run = shlex.join([PROGRAM, "run", *FLAGS, *model, "--", self.render_instruction(instruction)])
        export = shlex.join([PROGRAM, "sessions", "export", "--format", "atif", "-o", str(logs / TRAJECTORY)])
        events = shlex.quote(str(logs / "events.jsonl"))
        # A turn that fails or meets a limit is for the verifier to judge, unless the provider made it fail.
        is_a_result = f"[ $? = 1 -o $? = 3 ] && ! tail -n 1 {events} | grep -E {shlex.quote(PROVIDERS_FAILURE)}"
        try:
            command = f"{run} </dev/null >{events} || {{ {is_a_result}; }}"
            await self.exec_as_agent(environment, command, env={**connection.env, **VARIABLES})
        finally:
            await self.exec_as_agent(environment, f"{export} || true", env=VARIABLES)

    def populate_context_post_run(self, context: AgentContext) -> None:
        path = self.logs_dir / TRAJECTORY
        if not path.exists():
            return
        totals = json.loads(path.read_bytes())["final_metrics"]
        context.n_input_tokens = totals["total_prompt_tokens"]
        context.n_cache_tokens = totals["total_cached_tokens"]
        context.n_output_tokens = totals["total_completion_tokens"]
        context.cost_usd = totals["total_cost_usd"]
