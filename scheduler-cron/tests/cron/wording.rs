//! Descriptions and notes.

use crate::cron;

#[test]
fn expressions_describe_themselves() {
    for (text, english) in [
        ("-", "Disabled"),
        ("* * * * * ?", "Every second"),
        ("0/5 * * * * ?", "Every 5 seconds"),
        ("30 * * * * ?", "At second 30 of every minute"),
        ("*/5 * * * *", "Every 5 minutes"),
        ("0 5/15 * * * ?", "At minutes 5, 20, 35 and 50 of every hour"),
        ("0 */7 * * * ?", "At minutes 0, 7, 14 … 56 of every hour"),
        ("@hourly", "Every hour"),
        ("0 0 */2 * * ?", "Every 2 hours"),
        ("0 15 9-17 * * ?", "Every hour from 09:15 to 17:15"),
        ("5 0 9,17 * * ?", "At 09:00:05 and 17:00:05, every day"),
        ("0 0/30 9-17 ? * 2-6", "Every 30 minutes, from 09:00 to 17:59, Monday to Friday"),
        (
            "15,45 10-20 6,18 * * ?",
            "At seconds 15 and 45 of minutes 10 to 20 of the hour, from 06:00 to 06:59 and from 18:00 to 18:59",
        ),
        ("0 0 9 ? * 1,7", "At 09:00, on Saturday and Sunday"),
        ("0 9 * * 1", "At 09:00, on Monday"),
        ("0 30 8 ? * TUE#2", "At 08:30, on the second Tuesday of the month"),
        ("0 0 0 1 1/3 ?", "At 00:00, on the 1st of the month, in January, April, July and October"),
        ("0 0 9 L * ?", "At 09:00, on the last day of the month"),
        ("0 0 9 L-2,LW * ?", "At 09:00, on the 2nd day before the last and the last weekday of the month"),
        ("0 0 9 11W * ?", "At 09:00, on the weekday nearest the 11th of the month"),
        ("0 0 9 ? * 2C", "At 09:00, on the calendar's first included day on or after Monday"),
        ("0 9 13 * 5", "At 09:00, on the 13th of the month and also on Friday"),
        ("0 9 1-31 * 5", "At 09:00, every day"),
        ("0 0 9 13 * +FRI 2030", "At 09:00, on the 13th of the month if it falls on Friday, in 2030"),
        ("0 0 9 * 6-8 ? 2030/2", "At 09:00, every day, June to August, every 2 years from 2030 to 2098"),
    ] {
        assert_eq!(cron(text).describe(), english, "{text}");
    }
}

#[test]
fn likely_slips_get_one_note_each() {
    for (text, note) in [
        ("* */10 * * * ?", "write `0 */10 * * * ?`"),
        ("* * 3 * * ?", "write `0 0 3 * * ?`"),
        ("* */2 * * *", "write `0 */2 * * *`"),
        ("0 */45 * * * ?", "not always 45 minutes apart"),
        ("0 0 0 */2 * ?", "not always 2 days apart"),
        ("0 0 0 31 * ?", "skips February, April, June, September and November"),
        ("0 0 0 29 * ?", "skips February outside leap years"),
        ("0 0 0 30 2 ?", "never fires"),
        ("0 0 0 29 2 ? 2031", "never fires"),
        ("0 0 9 ? * 1-5", "is `SUN-THU`"),
        ("0 0 9 ? * L", "every Saturday"),
        ("0 0 9 * * MON/2", "`SUN,MON,WED,FRI` in Spring"),
        ("0 9 13 * 5", "either day field"),
        ("0 9 1 * */2", "match both day fields"),
    ] {
        let notes = cron(text).notes();
        assert!(matches!(&notes[..], [only] if only.contains(note)), "{text}: {notes:?}");
    }
}

#[test]
fn ordinary_expressions_get_no_note() {
    for text in [
        "-",
        "@weekly",
        "* * * * * ?",
        "0/5 * * * * ?",
        "0 * 9-17 ? * MON-FRI",
        "0 0 9 * * MON-FRI",
        "0 0 9 ? * FRI#3",
        "0 9 * * 1-5",
        "0 0 0 29 2 ?",
        "0 0 0 31,L * ?",
        "0 0 0 15,31 * ?",
    ] {
        assert_eq!(cron(text).notes(), [""; 0], "{text}");
    }
}
