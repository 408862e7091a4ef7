<?xml version="1.0" encoding="UTF-8"?>
<!-- Names that Rust cannot have as they are. -->
<beans xmlns="http://www.springframework.org/schema/beans" xmlns:p="http://www.springframework.org/schema/p">
  <bean id="archive" class="org.springframework.scheduling.quartz.JobDetailFactoryBean" p:jobClass="shop.archive.Job">
    <property name="jobDataAsMap">
      <map>
        <entry key="self" value="a"/>
        <entry key="2fa.code" value="b"/>
        <entry key="say &quot;hi&quot;" value="c"/>
        <entry key="folders"><list><value>d</value></list></entry>
      </map>
    </property>
  </bean>
  <bean id="shift" class="org.springframework.scheduling.quartz.MethodInvokingJobDetailFactoryBean"
        p:targetObject-ref="scanned-component" p:targetMethod="move"/>
  <bean id="export" class="org.springframework.scheduling.quartz.MethodInvokingJobDetailFactoryBean"
        p:staticMethod="shop.Trigger.exportXMLFiles"/>
</beans>
