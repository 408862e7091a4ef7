<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE beans PUBLIC "-//SPRING//DTD BEAN 2.0//EN" "http://www.springframework.org/dtd/spring-beans-2.0.dtd">
<beans>
  <bean id="mailer" class="shop.Shop$Mailer">
    <property name="host" value="mail.example.com"/>
    <property name="password" value="${mail.password}"/>
  </bean>
  <bean id="reportService" class="shop.Shop$ReportService">
    <property name="recipient"><value>ops@example.com</value></property>
    <property name="mailer"><ref local="mailer"/></property>
  </bean>
</beans>
