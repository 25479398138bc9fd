# Changes the class name that Rails expects in a migration such as add_orders_reader_id_idx.
ActiveSupport::Inflector.inflections(:en) do |inflect|
  inflect.acronym "IDX"
end
