<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xmlns:p="http://www.springframework.org/schema/p"
       xmlns:context="http://www.springframework.org/schema/context"
       xmlns:util="http://www.springframework.org/schema/util"
       xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
         http://www.springframework.org/schema/context http://www.springframework.org/schema/context/spring-context.xsd
         http://www.springframework.org/schema/util http://www.springframework.org/schema/util/spring-util.xsd">

  <context:property-placeholder location="classpath:shop.properties"/>
  <util:properties id="shop" location="classpath:shop.properties"/>
  <import resource="services.xml"/>
  <alias name="reportService" alias="reports"/>

  <bean id="invoking" abstract="true" class="org.springframework.scheduling.quartz.MethodInvokingJobDetailFactoryBean">
    <property name="concurrent" value="false"/>
  </bean>
  <bean name="dailyReport, morningReport" parent="invoking" p:targetObject-ref="reports" p:target-method="sendDaily"/>
  <bean id="purge" class="org.springframework.scheduling.quartz.MethodInvokingJobDetailFactoryBean">
    <property name="group" value="housekeeping"/>
    <property name="targetBeanName" value="reportService"/>
    <property name="targetMethod"><value>purge</value></property>
    <property name="arguments"><list><value>90</value></list></property>
  </bean>

  <bean id="billingDefaults" abstract="true" class="org.springframework.scheduling.quartz.JobDetailFactoryBean">
    <property name="durability" value="true"/>
    <property name="jobDataAsMap"><map><entry key="currency" value="€"/></map></property>
  </bean>
  <bean id="invoices" parent="billingDefaults">
    <property name="jobClass" value="shop.Shop$InvoiceJob"/>
    <property name="group" value="billing"/>
    <property name="requestsRecovery" value="true"/>
    <property name="description" value="Bills last month's &quot;open&quot; orders"/>
    <property name="jobDataAsMap">
      <map merge="true">
        <entry key="mailer" value-ref="mailer"/>
        <entry key="batchSize" value="${billing.batch}"/>
        <entry><key><value>type</value></key><value><![CDATA[a < b: "c"]]></value></entry>
      </map>
    </property>
  </bean>

  <bean id="berlin" class="java.util.TimeZone" factory-method="getTimeZone">
    <constructor-arg value="Europe/Berlin"/>
  </bean>
  <bean id="dateFormat" class="java.text.SimpleDateFormat"><constructor-arg value="yyyy-MM-dd HH:mm:ss"/></bean>

  <bean name="dailyReportTrigger" class="org.springframework.scheduling.quartz.CronTriggerFactoryBean">
    <property name="jobDetail"><ref bean="morningReport"/></property>
    <property name="cronExpression">
      <value> 0 30  7 ? * 2-6 </value>
    </property>
    <property name="timeZone" value="GMT+8:00"/>
  </bean>
  <bean id="invoiceTrigger" class="org.springframework.scheduling.quartz.CronTriggerFactoryBean"
        p:jobDetail-ref="invoices" p:cronExpression="${billing.cron}" p:timeZone-ref="berlin" p:priority="9"
        p:misfireInstructionName="MISFIRE_INSTRUCTION_DO_NOTHING"/>
  <bean id="workdayTrigger" class="org.springframework.scheduling.quartz.CronTriggerFactoryBean"
        p:jobDetail-ref="invoices" p:cronExpression="#{shop['reminder.cron']}" p:calendarName="closed" p:timeZone-ref="berlin"/>
  <bean id="quarterTrigger" class="org.springframework.scheduling.quartz.CronTriggerFactoryBean"
        p:jobDetail-ref="dailyReport" p:cronExpression="0 0 6 1 JAN/3 ?" p:timeZone="CST"/>
  <bean id="purgeTrigger" class="org.springframework.scheduling.quartz.SimpleTriggerFactoryBean">
    <property name="jobDetail" ref="purge"/>
    <property name="startDelay" value="${purge.delay:10000}"/>
    <property name="repeatInterval" value="#{90 * 60 * 1000}"/>
    <property name="misfireInstruction">
      <util:constant static-field="org.quartz.SimpleTrigger.MISFIRE_INSTRUCTION_RESCHEDULE_NEXT_WITH_EXISTING_COUNT"/>
    </property>
  </bean>
  <bean id="launchTrigger" class="org.springframework.scheduling.quartz.SimpleTriggerFactoryBean"
        p:jobDetail-ref="dailyReport" p:repeatInterval="86400000" p:repeatCount="2" p:misfireInstruction="2">
    <property name="startTime">
      <bean factory-bean="dateFormat" factory-method="parse"><constructor-arg value="2060-03-01 09:00:00"/></bean>
    </property>
  </bean>
  <bean id="retiredTrigger" class="org.springframework.scheduling.quartz.CronTriggerFactoryBean"
        p:jobDetail-ref="purge" p:cronExpression="0 0/5 * * * ?"/>

  <util:list id="shopTriggers">
    <ref bean="dailyReportTrigger"/>
    <ref bean="invoiceTrigger"/>
    <ref bean="workdayTrigger"/>
    <ref bean="quarterTrigger"/>
    <ref bean="purgeTrigger"/>
    <ref bean="launchTrigger"/>
    <!-- <ref bean="retiredTrigger"/> -->
  </util:list>

  <bean id="shopScheduler" class="org.springframework.scheduling.quartz.SchedulerFactoryBean">
    <property name="schedulerName" value="shop"/>
    <property name="startupDelay" value="600"/>
    <property name="triggers" ref="shopTriggers"/>
    <property name="quartzProperties"><props><prop key="org.quartz.threadPool.threadCount">4</prop></props></property>
    <property name="calendars">
      <map>
        <entry key="closed">
          <bean class="org.quartz.impl.calendar.MonthlyCalendar">
            <constructor-arg type="org.quartz.Calendar"><bean class="org.quartz.impl.calendar.WeeklyCalendar"/></constructor-arg>
            <property name="daysExcluded">
              <list>
                <value>true</value><value>false</value><value>true</value><value>false</value><value>false</value>
                <value>false</value><value>false</value><value>false</value><value>false</value><value>false</value>
                <value>false</value><value>false</value><value>false</value><value>false</value><value>false</value>
                <value>false</value><value>false</value><value>false</value><value>false</value><value>false</value>
                <value>false</value><value>false</value><value>false</value><value>false</value><value>false</value>
                <value>false</value><value>false</value><value>false</value><value>false</value><value>false</value>
                <value>true</value>
              </list>
            </property>
          </bean>
        </entry>
      </map>
    </property>
  </bean>

  <bean class="org.springframework.scheduling.quartz.SchedulerFactoryBean" p:startupDelay="600">
    <property name="triggers">
      <bean class="org.springframework.scheduling.quartz.CronTriggerFactoryBean" p:name="hourly" p:cronExpression="0 15 * * * ?">
        <property name="jobDetail">
          <bean class="org.springframework.scheduling.quartz.MethodInvokingJobDetailFactoryBean" p:name="flush">
            <property name="targetObject"><bean class="shop.Shop$Mailer" p:host="relay.example.com"/></property>
            <property name="targetMethod" value="flush"/>
          </bean>
        </property>
      </bean>
    </property>
  </bean>
</beans>
