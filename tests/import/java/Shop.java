package shop;

import org.quartz.DisallowConcurrentExecution;
import org.quartz.Job;
import org.quartz.JobExecutionContext;
import org.quartz.PersistJobDataAfterExecution;

/** The classes that the samples name. */
public class Shop {
    public static class InvoiceJob implements Job {
        public void execute(JobExecutionContext context) {}
    }

    @DisallowConcurrentExecution
    @PersistJobDataAfterExecution
    public static class LedgerJob extends InvoiceJob {}

    public static class Mailer {
        public void setHost(String host) {}
        public void setPassword(String password) {}
        public void flush() {}
        public void reconnect() {}
    }

    public static class ReportService {
        public void setRecipient(String recipient) {}
        public void setMailer(Mailer mailer) {}
        public void sendDaily() {}
        public void sendWeekly() {}
        public void purge(String days) {}
    }
}
