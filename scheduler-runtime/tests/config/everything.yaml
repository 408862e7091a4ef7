# Every key, once at least.
imports: [jobs.d/*.yaml]
properties:
  reports.cron: "0 30 2 * * ?"
scheduler:
  instanceName: shop
  application: billing
  instanceId: node-1
  timeZone: Europe/Berlin
  cronDialect: quartz
  autoStartup: false
  startupDelay: 5s
  waitForJobsToCompleteOnShutdown: false
  shutdownTimeout: 1m
  maxConcurrentJobs: 100
  threadPool: { threadCount: 8 }
  jobStore:
    url: postgres://app@db/jobs
    tablePrefix: shop_
    misfireThreshold: 5000
    clusterCheckinInterval: 2s
    clusterTimeout: 20s
  history: { keep: failures, retention: 7d, runsPerTrigger: 50 }
  groups: { reports: { maxConcurrent: 2 } }
  admin: { listen: "127.0.0.1:8080", token: "${ADMIN_TOKEN:for-tests}", allowCommands: true }
  context: { region: eu }
  quartzProperties: { org.quartz.context.key.tier: gold }
beans:
  reports: { class: Reports, properties: { recipient: ops@example.com, mailer: { ref: mailer } } }
calendars:
  holidays: { kind: holiday, dates: [2030-12-25], base: weekend, description: Closed, zone: Asia/Tokyo }
  weekend: { kind: weekly, daysOfWeek: [SAT, SUN], base: { kind: annual, days: [01-01] } }
  month-end: { kind: monthly, days: [30, 31] }
  office: { kind: daily, from: "09:00:00", to: "17:00:00.5", invert: true }
  nights: { kind: cron, cron: "* 0-5 * * *", cronDialect: unix }
jobDetails:
  reports/purge:
    targetObject: reports
    targetMethod: purge
    description: Old reports
    enabled: false
    jobData: { olderThanDays: 90, ratio: 0.5, tags: [a, b], dry: true }
    persistJobData: true
    concurrent: 3
    whenBusy: skip
    retry: { maxAttempts: 5, backoff: 20s, multiplier: 1.5, maxBackoff: 10m }
    timeout: 10m
    requestsRecovery: false
    onLeaseLoss: cancel
    expectSuccessWithin: 2d
  backup:
    command: [pg_dump, -f, backup.sql, app]
    env: { PGPORT: 5432 }
    envFile: /etc/backup.env
    workingDirectory: /var/backups
    user: postgres
    cron: "${reports.cron}"
  tidy: { shell: "rm -f ${TMPDIR}/*.tmp", workingDirectory: /, scope: node, fixedDelay: 1h }
  ping:
    http: { method: PUT, url: "https://example.com/ping", headers: { X-From: shop }, body: hello }
    at: startup
  invoice: { jobClass: Invoice, concurrent: perTrigger }
triggers:
  reports/weekly:
    jobDetail: reports/purge
    cron: "0 0 4 * * 1"
    cronDialect: spring
    calendar: holidays
    zone: America/New_York
    description: Mondays
    enabled: false
    priority: 7
    misfireInstruction: doNothing
    misfireThreshold: 5m
    jitter: 30s
    jobData: { olderThanDays: 30 }
  thrice:
    jobDetail: invoice
    fixedRate: 90s
    repeatCount: 2
    initialDelay: 1s
    startTime: 2030-01-01T09:00:00
    endTime: 2031-01-01T00:00:00Z
  fortnightly: { jobDetail: invoice, calendarInterval: { interval: 2, unit: week, skipDayIfHourDoesNotExist: true } }
  office-hours:
    jobDetail: invoice
    dailyTimeInterval: { interval: 15, unit: minute, startTimeOfDay: "09:00:00", endTimeOfDay: "17:00:00", daysOfWeek: [MON, FRI] }
  afterBackup: { jobDetail: reports/purge, after: [backup], when: completion }
listeners:
  alerts:
    class: webhook
    events: [jobFailed, jobOverdue]
    jobs: ["reports/*", backup]
    triggers: ["*"]
    properties: { url: "https://example.com/alerts" }
