//! The macros that give custom schedules and calendars a class name. Their properties are read as a bean's are.

/// Registers a [`CustomSchedule`](crate::CustomSchedule) that implements `Deserialize`.
///
/// The class is named after the type, or by a second argument: `register_schedule!(Sunrise, "sunrise")`.
#[macro_export]
macro_rules! register_schedule {
    ($($class:tt)+) => {
        $crate::__register_timing_class!(CustomSchedule, $($class)+);
    };
}

/// Registers a [`CustomCalendar`](crate::CustomCalendar) that implements `Deserialize`.
///
/// The class is named after the type, or by a second argument: `register_calendar!(Easter, "easter")`.
#[macro_export]
macro_rules! register_calendar {
    ($($class:tt)+) => {
        $crate::__register_timing_class!(CustomCalendar, $($class)+);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __register_timing_class {
    ($kind:ident, $type:ident) => {
        $crate::__register_timing_class!($kind, $type, ::core::stringify!($type));
    };
    ($kind:ident, $type:ty, $name:expr) => {
        $crate::__private::inventory::submit! {
            $crate::rules::timetable::Class::<dyn $crate::$kind> {
                name: $name,
                build: |properties| {
                    let instance: $type = $crate::registry::from_properties(properties, &::core::default::Default::default())?;
                    ::core::result::Result::Ok(::std::boxed::Box::new(instance))
                },
            }
        }
    };
}
