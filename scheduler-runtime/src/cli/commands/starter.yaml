# The scheduler reads this file again whenever it is saved. A broken edit is reported and changes nothing.
# `scheduler check` validates it, and shows when each job fires next.

scheduler:
  jobStore:
    # Schedules, pauses and history survive a restart. The path is relative to this file.
    # Several machines can share postgres://…, mysql://… or redis://… instead.
    url: sqlite:jobs.db
  # The zone of the schedules below. The default is this machine's.
  # timeZone: Europe/Berlin
  # A dashboard and an HTTP API. The log shows the link to sign in with.
  # admin: { listen: "127.0.0.1:8080" }

jobDetails:
  # `scheduler exec hello` runs it once, and `scheduler history hello --output` shows what scheduled runs wrote.
  hello:
    shell: echo "hello from the run of $SCHEDULER_SCHEDULED_TIME"
    # second, minute, hour, day of month, month, day of week. Five-field crontab schedules work too.
    cron: "0/10 * * * * ?"

  # backup:
  #   command: [pg_dump, -f, backup.sql, app]
  #   cron: "0 0 3 * * ?"
  #   timeout: 30m
  #   retry: { maxAttempts: 3, backoff: 1m }

  # ping:
  #   http: { method: POST, url: "${PING_URL}" }   # from the environment, and kept out of the store
  #   after: [backup]
