<?xml version="1.0" encoding="utf-8"?>
<job-scheduling-data xmlns="http://quartznet.sourceforge.net/JobSchedulingData" version="2.0">
  <schedule>
    <job>
      <name>export</name>
      <job-type>Shop.Jobs.ExportJob, Shop.Jobs, Version=1.0.0.0</job-type>
      <durable>true</durable>
      <recover>false</recover>
      <job-data-map>
        <entry><key>database</key><value>Server=db;User Id=shop;Password=correct-horse;Pooling=true</value></entry>
      </job-data-map>
    </job>
    <trigger>
      <cron>
        <name>nightly</name>
        <job-name>export</job-name>
        <misfire-instruction>DoNothing</misfire-instruction>
        <cron-expression>0 30 2 * * ?</cron-expression>
        <time-zone>W. Europe Standard Time</time-zone>
      </cron>
    </trigger>
    <trigger>
      <calendar-interval>
        <name>monthEnd</name>
        <job-name>export</job-name>
        <start-time>2060-01-31T06:00:00</start-time>
        <repeat-interval>1</repeat-interval>
        <repeat-interval-unit>Month</repeat-interval-unit>
      </calendar-interval>
    </trigger>
  </schedule>
</job-scheduling-data>
