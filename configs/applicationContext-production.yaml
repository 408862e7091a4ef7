# yaml-language-server: $schema=applicationContext.schema.json
#
# The production profile, laid over applicationContext.yaml by `--profile production` or SCHEDULER_PROFILES=production.
# Start it on as many machines as you like: nodes that share the store are one cluster.

scheduler:
  # A fixed zone, so that no schedule depends on how a machine was set up.
  timeZone: ${scheduler.zone:UTC}
  # A few seconds less than the time that systemd or Kubernetes allows before it kills the process.
  shutdownTimeout: 25s
  jobStore:
    # Such as postgres://scheduler:password@db.internal/jobs. Child processes do not inherit the variable.
    url: ${DATABASE_URL}
  history:
    retention: 90d
  admin:
    listen: 0.0.0.0:8080
    token: ${ADMIN_TOKEN}

listeners:
  alerts:
    class: webhook
    events: [jobFailed, jobOverdue, reloadFailed, storeDown]
    properties:
      url: ${ALERT_URL}
