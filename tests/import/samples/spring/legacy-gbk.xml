<?xml version="1.0" encoding="GBK"?>
<!DOCTYPE beans PUBLIC "-//SPRING//DTD BEAN//EN" "http://www.springframework.org/dtd/spring-beans.dtd">
<beans>
  <!-- 每天同步一次 -->
  <bean name="syncJob" class="org.springframework.scheduling.quartz.JobDetailBean">
    <property name="jobClass"><value>cn.example.SyncJob</value></property>
    <property name="description"><value>同步订单</value></property>
    <property name="jobDataAsMap"><map><entry key="城市"><value>上海</value></entry></map></property>
  </bean>
  <bean id="syncTrigger" class="org.springframework.scheduling.quartz.CronTriggerBean">
    <property name="jobDetail"><ref local="syncJob"/></property>
    <property name="cronExpression"><value>0 0/60 9-17 * * ? </value></property>
  </bean>
  <bean id="warmUp" class="org.springframework.scheduling.quartz.SimpleTriggerBean">
    <property name="jobDetail"><ref local="syncJob"/></property>
    <property name="startDelay"><value>5000</value></property>
    <property name="repeatCount"><value>0</value></property>
  </bean>
  <bean id="dataSource" class="org.apache.commons.dbcp.BasicDataSource">
    <property name="url" value="jdbc:mysql://db.example.com:3306/orders?useUnicode=true"/>
    <property name="username" value="orders"/>
    <property name="password" value="correct-horse"/>
  </bean>
  <bean class="org.springframework.scheduling.quartz.SchedulerFactoryBean">
    <property name="dataSource"><ref local="dataSource"/></property>
    <property name="triggers"><list><ref local="syncTrigger"/><ref local="warmUp"/></list></property>
  </bean>
</beans>
