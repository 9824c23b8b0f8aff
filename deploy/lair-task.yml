# Copy this to .github/workflows/, and set the secret ANTHROPIC_API_KEY and the variable LAIR_REPOSITORY (lair's git URL).
# Start it from the Actions tab with a task. It opens a pull request only if the verify command passes.
name: lair task

on:
  workflow_dispatch:
    inputs:
      task:
        description: What lair should do
        required: true

permissions:
  contents: write
  pull-requests: write

jobs:
  task:
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # A token in .git/config would be readable to the agent's commands.
          persist-credentials: false

      - name: Install lair
        env:
          LAIR_REPOSITORY: ${{ vars.LAIR_REPOSITORY }}
        run: cargo install --locked --git "$LAIR_REPOSITORY" lair

      - name: Run the task
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          # As a variable, the task stays text whatever it holds.
          TASK: ${{ inputs.task }}
        run: |
          cat > "$RUNNER_TEMP/schema.json" <<'SCHEMA'
          {"type": "object", "required": ["title", "body"], "properties": {"title": {"type": "string"}, "body": {"type": "string"}}}
          SCHEMA
          printf '%s\n\nAnswer with the title and body of a pull request.\n' "$TASK" |
            lair run - --verify "make test" --allow-host registries --max-cost 5 \
              --output-schema "$RUNNER_TEMP/schema.json" > "$RUNNER_TEMP/answer.json"

      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          title=$(jq -r .title "$RUNNER_TEMP/answer.json")
          git switch -c "lair/$GITHUB_RUN_ID"
          git add --all
          git -c user.name=lair -c user.email=lair@users.noreply.github.com commit -m "$title"
          gh auth setup-git
          git push -u origin HEAD
          jq -r .body "$RUNNER_TEMP/answer.json" | gh pr create --title "$title" --body-file -
