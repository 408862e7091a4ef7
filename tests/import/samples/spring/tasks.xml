<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xmlns:task="http://www.springframework.org/schema/task"
       xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
         http://www.springframework.org/schema/task http://www.springframework.org/schema/task/spring-task.xsd">
  <bean id="reports" class="shop.Shop$ReportService"/>
  <bean id="mailer" class="shop.Shop$Mailer"/>
  <task:scheduler id="pool" pool-size="2"/>
  <task:scheduled-tasks scheduler="pool">
    <task:scheduled ref="reports" method="sendDaily" cron="0 0 9 ? * 1"/>
    <task:scheduled ref="reports" method="sendWeekly" cron="0 30 18 * * 5-7"/>
    <task:scheduled ref="mailer" method="flush" fixed-rate="45000" initial-delay="60000"/>
    <task:scheduled ref="mailer" method="reconnect" fixed-delay="300000" initial-delay="90000"/>
  </task:scheduled-tasks>
</beans>
