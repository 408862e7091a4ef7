info:
  version: @project.version@
spring:
  datasource:
    url: jdbc:postgresql://db.example.com:5432/shop
    username: shop
    password: correct-horse
  quartz:
    job-store-type: jdbc
    scheduler-name: shop
    startup-delay: 30s
    jdbc.initialize-schema: always
    properties:
      org:
        quartz:
          threadPool.threadCount: 5
          jobStore:
            isClustered: true
            clusterCheckinInterval: 10000
---
spring:
  config.activate.on-profile: night
  quartz:
    auto-startup: false
