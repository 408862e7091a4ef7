# yaml-language-server: $schema=applicationContext.schema.json
# The file of `cargo run --example quickstart`. Edit it while that runs.

properties:
  reports.cron: "0/10 * * * * ?"        # fills ${reports.cron} in the annotation on Reports::send_daily

scheduler:
  jobStore:
    url: sqlite:quickstart.db           # schedules, pauses and history survive a restart

beans:
  reports:
    class: Reports
    properties: { recipient: ops@example.com }

jobDetails:
  reports/purge:
    targetObject: reports
    targetMethod: purge
    jobData: { olderThanDays: 90 }
    fixedRate: 7s

  # Uncomment to override the annotation on `heartbeat`:
  # heartbeat:
  #   fixedRate: 1s
