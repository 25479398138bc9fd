class Reader < ActiveRecord::Base
end
