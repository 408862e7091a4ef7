import static org.quartz.CalendarIntervalScheduleBuilder.calendarIntervalSchedule;
import static org.quartz.CronScheduleBuilder.cronSchedule;
import static org.quartz.DailyTimeIntervalScheduleBuilder.dailyTimeIntervalSchedule;
import static org.quartz.JobBuilder.newJob;
import static org.quartz.SimpleScheduleBuilder.simpleSchedule;
import static org.quartz.TriggerBuilder.newTrigger;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import java.util.*;
import org.quartz.*;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.impl.calendar.HolidayCalendar;
import org.quartz.impl.matchers.GroupMatcher;
import org.quartz.simpl.CascadingClassLoadHelper;
import org.quartz.spi.OperableTrigger;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;
import org.quartz.xml.XMLSchedulingDataProcessor;
import org.springframework.context.support.FileSystemXmlApplicationContext;
import org.springframework.scheduling.config.*;
import org.springframework.scheduling.support.*;
import shop.Shop;

/**
 * Asks Spring and Quartz what they make of a source. Each live trigger gets a line of tab-separated fields: its key, its
 * job's key, its priority, whether the job may overlap and requests recovery, its start, and its fires from then on.
 * Times are milliseconds.
 */
public class Oracle {
    static final int FIRES = 40;

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "spring" -> spring(arguments[1]);
            case "jobs" -> jobFile(arguments[1]);
            default -> database(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
        }
        System.exit(0);
    }

    static void spring(String file) throws Exception {
        var context = new FileSystemXmlApplicationContext("file:" + file);
        for (Scheduler scheduler : context.getBeansOfType(Scheduler.class).values()) {
            print(scheduler);
        }
        for (var registrar : context.getBeansOfType(ScheduledTaskRegistrar.class).values()) {
            for (CronTask task : registrar.getCronTaskList()) {
                var generator = new CronSequenceGenerator(task.getExpression());
                printTask(task, 0, time -> generator.next(new Date(time)).getTime());
            }
            for (var tasks : List.of(registrar.getFixedRateTaskList(), registrar.getFixedDelayTaskList())) {
                tasks.forEach(task -> printTask(task, task.getInitialDelay(), time -> time + task.getInterval()));
            }
        }
    }

    static void printTask(Task task, long delay, java.util.function.LongUnaryOperator next) {
        long start = System.currentTimeMillis() + delay;
        var fires = java.util.stream.LongStream.iterate(task instanceof CronTask ? next.applyAsLong(start) : start, next);
        String method = ((ScheduledMethodRunnable) task.getRunnable()).getMethod().getName();
        System.out.println(String.join("\t", method, method, "5", "false", "false", "" + start, Arrays.toString(fires.limit(FIRES).toArray())));
    }

    static void jobFile(String file) throws Exception {
        Scheduler scheduler = StdSchedulerFactory.getDefaultScheduler();
        var classes = new CascadingClassLoadHelper();
        classes.initialize();
        new XMLSchedulingDataProcessor(classes).processFileAndScheduleJobs(file, scheduler);
        print(scheduler);
    }

    static void print(Scheduler scheduler) throws Exception {
        for (TriggerKey key : scheduler.getTriggerKeys(GroupMatcher.anyGroup())) {
            var trigger = (OperableTrigger) scheduler.getTrigger(key);
            if (scheduler.getTriggerState(key) == Trigger.TriggerState.PAUSED) {
                continue;
            }
            JobDetail job = scheduler.getJobDetail(trigger.getJobKey());
            var calendar = trigger.getCalendarName() == null ? null : scheduler.getCalendar(trigger.getCalendarName());
            System.out.println(String.join("\t",
                    key.getGroup() + "/" + key.getName(),
                    job.getKey().getGroup() + "/" + job.getKey().getName(),
                    "" + trigger.getPriority(),
                    "" + !job.isConcurrentExectionDisallowed(),
                    "" + job.requestsRecovery(),
                    "" + trigger.getStartTime().getTime(),
                    TriggerUtils.computeFireTimes(trigger, calendar, FIRES).stream().map(Date::getTime).toList().toString()));
        }
    }

    /** Has Quartz fill its tables: once with job data as text, and once, as another scheduler, serialized. */
    static void database(String dialect, String url, String user, String password, String prefix) throws Exception {
        ConnectionProvider connections = new ConnectionProvider() {
            public Connection getConnection() throws SQLException {
                return DriverManager.getConnection(url, user, password);
            }
            public void initialize() {}
            public void shutdown() {}
        };
        DBConnectionManager.getInstance().addConnectionProvider("test", connections);
        try (var script = Scheduler.class.getResourceAsStream("impl/jdbcjobstore/tables_" + dialect + ".sql");
                var connection = connections.getConnection()) {
            String text = new String(script.readAllBytes()).replaceAll("(?m)^(#|--).*", "").replace("QRTZ_", prefix);
            for (String statement : text.split(";")) {
                if (!statement.isBlank() && !statement.strip().equalsIgnoreCase("commit")) {
                    connection.createStatement().execute(statement);
                }
            }
        }
        Scheduler shop = stored("shop", dialect, prefix, true);
        fillWithEveryKind(shop);
        print(shop);

        Scheduler vault = stored("vault", dialect, prefix, false);
        vault.addJob(newJob(Shop.InvoiceJob.class).withIdentity("noData").storeDurably().build(), false);
        vault.addCalendar("holidays", new HolidayCalendar(), false, false);
        var job = newJob(Shop.InvoiceJob.class).withIdentity("objects").usingJobData("limit", 7).build();
        job.getJobDataMap().put("empty", new HashMap<String, String>());
        vault.scheduleJob(job, newTrigger().withIdentity("onWorkdays").modifiedByCalendar("holidays").withSchedule(cronSchedule("0 0 8 * * ?")).build());
    }

    static Scheduler stored(String name, String dialect, String prefix, boolean dataAsText) throws Exception {
        var settings = new Properties();
        settings.put("org.quartz.scheduler.instanceName", name);
        settings.put("org.quartz.threadPool.threadCount", "1");
        settings.put("org.quartz.jobStore.class", Store.class.getName());
        settings.put("org.quartz.jobStore.dataSource", "test");
        settings.put("org.quartz.jobStore.tablePrefix", prefix);
        settings.put("org.quartz.jobStore.useProperties", "" + dataAsText);
        settings.put("org.quartz.jobStore.driverDelegateClass",
                "org.quartz.impl.jdbcjobstore." + (dialect.equals("postgres") ? "PostgreSQLDelegate" : "StdJDBCDelegate"));
        return new StdSchedulerFactory(settings).getScheduler();
    }

    static void fillWithEveryKind(Scheduler scheduler) throws Exception {
        Date start = Date.from(Instant.parse("2060-01-15T10:00:00Z"));
        JobDetail invoices = newJob(Shop.InvoiceJob.class).withIdentity("invoices", "billing").storeDurably()
                .withDescription("Bills ${tenant}").usingJobData("greeting", "Gr\u00fc\u00dfe = \"${name}\"")
                .usingJobData("apiToken", "correct-horse").build();
        JobDetail ledger = newJob(Shop.LedgerJob.class).withIdentity("ledger").storeDurably().requestRecovery().build();
        scheduler.addJob(invoices, false);
        scheduler.addJob(ledger, false);
        var berlin = TimeZone.getTimeZone("Europe/Berlin");
        scheduler.scheduleJob(newTrigger().withIdentity("acme", "tenants").forJob(invoices).withPriority(8).usingJobData("tenant", "acme")
                .withSchedule(cronSchedule("0 0 6 ? * 6L").inTimeZone(berlin).withMisfireHandlingInstructionDoNothing()).build());
        scheduler.scheduleJob(newTrigger().withIdentity("paused", "tenants").forJob(invoices).withSchedule(cronSchedule("0 0 7 * * ?")).build());
        scheduler.pauseTrigger(new TriggerKey("paused", "tenants"));
        scheduler.scheduleJob(newTrigger().withIdentity("once").forJob(ledger).startAt(start).build());
        scheduler.scheduleJob(newTrigger().withIdentity("monthly").forJob(ledger).startAt(start).endAt(Date.from(Instant.parse("2061-01-01T00:00:00Z")))
                .withSchedule(calendarIntervalSchedule().withIntervalInMonths(2).inTimeZone(berlin)).build());
        scheduler.scheduleJob(newTrigger().withIdentity("officeHours").forJob(ledger).startAt(start)
                .withSchedule(dailyTimeIntervalSchedule().withIntervalInMinutes(90).onDaysOfTheWeek(1, 2, 6)
                        .startingDailyAt(new TimeOfDay(9, 15)).endingDailyAt(new TimeOfDay(13, 0))).build());

        // As Quartz leaves a trigger that has made three of its five fires.
        var partway = (OperableTrigger) newTrigger().withIdentity("partway").forJob(ledger).startAt(start)
                .withSchedule(simpleSchedule().withIntervalInHours(5).withRepeatCount(4).withMisfireHandlingInstructionIgnoreMisfires()).build();
        scheduler.scheduleJob(partway);
        for (int fire = 0; fire < 3; fire++) {
            partway.triggered(null);
        }
        Store.latest.storeTrigger(partway, true);
    }

    /** Quartz's own store, kept within reach. */
    public static class Store extends org.quartz.impl.jdbcjobstore.JobStoreTX {
        static Store latest;

        public Store() {
            latest = this;
        }
    }
}
