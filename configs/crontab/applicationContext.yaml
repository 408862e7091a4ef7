# yaml-language-server: $schema=../applicationContext.schema.json
#
# In place of a crontab:  scheduler run -c configs/crontab/applicationContext.yaml
# Unlike cron, it never starts a job twice at once, catches up after downtime, and keeps each run's output.

scheduler:
  # Five fields, in which 0 and 7 are Sunday.
  cronDialect: unix
  timeZone: UTC
  jobStore:
    # Beside this file. It remembers what was due while the machine was off.
    url: sqlite:crontab.db

calendars:
  holidays:
    kind: annual
    days: [01-01, 12-25]

jobDetails:
  # */5 * * * *  df -P / >> disk.log
  # The quotes are needed, because YAML reads a leading * as an alias. Jobs start in this file's folder.
  disk:
    cron: "*/5 * * * *"
    shell: df -P / >> disk.log
    # After downtime, wait for the next turn.
    misfireInstruction: doNothing

  # 30 2 * * *  tar -czf backup.tar.gz disk.log
  backup:
    cron: "30 2 * * *"
    command: [tar, -czf, backup.tar.gz, disk.log]
    timeout: 30m
    retry: { maxAttempts: 3, backoff: 5m }
    expectSuccessWithin: 26h

  # What a crontab can only guess at with a later time: run when the backup has succeeded.
  verify:
    after: [backup]
    command: [tar, -tzf, backup.tar.gz]

  # 0 9 * * 1-5  echo "Good morning, $TEAM", but not on holidays
  greeting:
    cron: "0 9 * * MON-FRI"
    calendar: holidays
    shell: echo "Good morning, $TEAM"
    env:
      TEAM: ${TEAM:everyone}

  # @reboot  touch disk.log
  boot:
    at: startup
    command: [touch, disk.log]

listeners:
  # In place of MAILTO. The classes `webhook` and `command` can reach further.
  failures:
    class: log
    events: [jobFailed, jobOverdue]
