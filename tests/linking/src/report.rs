use scheduler_runtime::registry::{BeanDefinition, Beans, Targets, annotations};

/// Prints what this program has registered.
pub fn print() -> scheduler_runtime::Result<()> {
    println!("targets: {:?}", Targets::collect(Vec::new())?.names().collect::<Vec<_>>());
    println!("annotations: {:?}", annotations().iter().map(|annotation| annotation.target).collect::<Vec<_>>());
    let mailer = BeanDefinition { name: "mailer".into(), class: "Mailer".into(), properties: Default::default() };
    println!("bean class: {}", Beans::default().rebuild(&[mailer]).is_ok());
    Ok(())
}
